#include "base/arena.hpp"

namespace rowcast {

char* Arena::allocate_elsewhere(std::size_t size) {
  if (size > slab_bytes / 8) {
    large_.emplace_back(static_cast<char*>(::operator new(size)));
    ++used_.large;
    used_.size += size;
    return large_.back().get();
  }
  if (used_.slabs == slabs_.size()) slabs_.emplace_back(static_cast<char*>(::operator new(slab_bytes)));
  ++used_.slabs;
  used_.room = slab_bytes;
  return allocate(size);
}

void Arena::rewind(const Mark& mark) {
  large_.resize(mark.large);
  used_ = mark;
}

void Arena::clear(std::size_t keep_bytes) {
  rewind({});
  slabs_.resize(std::min(slabs_.size(), keep_bytes / slab_bytes));
}

}  // namespace rowcast
