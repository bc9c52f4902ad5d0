#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <span>

namespace rowcast::plan {

// Something that a write needs to be in order with: a row, a unique value, a whole table. It is a hash, so a
// collision only makes a write wait. Shared claims, such as two children's on one parent, do not conflict.
class Claim {
 public:
  [[nodiscard]] static Claim exclusive(std::uint64_t hash) { return Claim{hash | 1U}; }
  [[nodiscard]] static Claim shared(std::uint64_t hash) { return Claim{hash & ~std::uint64_t{1}}; }

  [[nodiscard]] bool is_exclusive() const { return (bits_ & 1U) != 0; }
  [[nodiscard]] std::uint64_t subject() const { return bits_ >> 1U; }

 private:
  explicit Claim(std::uint64_t bits) : bits_{bits} {}
  std::uint64_t bits_;
};

// The claims of some writes.
class Footprint {
 public:
  void add(std::span<const Claim> claims) {
    for (const Claim claim : claims) (claim.is_exclusive() ? exclusive_ : shared_).insert(claim.subject());
  }

  [[nodiscard]] bool conflicts(std::span<const Claim> claims) const {
    for (const Claim claim : claims) {
      if (exclusive_.contains(claim.subject())) return true;
      if (claim.is_exclusive() && shared_.contains(claim.subject())) return true;
    }
    return false;
  }

  void clear() {
    exclusive_.clear();
    shared_.clear();
  }

 private:
  boost::unordered_flat_set<std::uint64_t> exclusive_;
  boost::unordered_flat_set<std::uint64_t> shared_;
};

}  // namespace rowcast::plan
