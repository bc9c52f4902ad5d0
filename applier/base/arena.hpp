#pragma once

#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

namespace rowcast {

// For a vector that may get long: room that is never written to costs no memory, but each doubling copies
// the whole to fresh pages.
template <typename Item>
void reserve_ample(std::vector<Item>& items) {
  constexpr std::size_t ample_bytes = std::size_t{8} << 20U;
  items.reserve(ample_bytes / sizeof(Item));
}

// Hands out bytes from large slabs, in order. Clearing keeps the slabs, so an arena that is filled and
// cleared again and again stops allocating.
class Arena {
 public:
  static constexpr std::size_t slab_bytes = std::size_t{1} << 20;

  struct Mark {
    std::size_t slabs = 0;
    std::size_t large = 0;
    std::size_t room = 0;
    std::size_t size = 0;
  };

  // The bytes are unaligned, and last until the arena is cleared or rewound past them.
  [[nodiscard]] char* allocate(std::size_t size) {
    if (size >= used_.room) return allocate_elsewhere(size);
    char* const bytes = slabs_[used_.slabs - 1].get() + (slab_bytes - used_.room);
    used_.room -= size;
    used_.size += size;
    return bytes;
  }

  [[nodiscard]] std::string_view copy(std::string_view bytes) {
    char* const target = allocate(bytes.size());
    bytes.copy(target, bytes.size());
    return {target, bytes.size()};
  }

  [[nodiscard]] std::size_t size() const { return used_.size; }
  [[nodiscard]] Mark mark() const { return used_; }
  void rewind(const Mark& mark);
  // Frees the slabs beyond the first `keep_bytes`.
  void clear(std::size_t keep_bytes = SIZE_MAX);

 private:
  struct Free {
    void operator()(char* bytes) const { ::operator delete(bytes); }
  };
  using Block = std::unique_ptr<char, Free>;

  char* allocate_elsewhere(std::size_t size);

  std::vector<Block> slabs_;
  std::vector<Block> large_;  // a request that would waste much of a slab has a block of its own
  Mark used_;
};

}  // namespace rowcast
