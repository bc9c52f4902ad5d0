#pragma once

#include "plan/binding.hpp"
#include "plan/image.hpp"

namespace rowcast::plan {

// One thing for the replica to do.
struct Operation {
  enum class Kind : std::uint8_t {
    insert,
    update,
    erase,
    expect_equal,   // the replica's row must be `before`
    expect_absent,  // the replica must have no row with the key of `before`
  };

  const Binding* binding = nullptr;
  const log::Place* place = nullptr;  // of the last change that went into it
  Image before;
  Image after;
  const char* diff_columns = nullptr;  // see Change
  std::uint32_t first_claim = 0;
  std::uint32_t claim_count = 0;
  Kind kind = Kind::insert;
  bool foreign_key_checks = true;
  bool check_constraints = true;
  bool lacks_key = false;     // `before` does not hold the replica's key, which must be looked up
  bool lacks_values = false;  // one of the binding's computations, or its AUTO_INCREMENT, applies

  [[nodiscard]] const ReplicaTable& table() const { return *binding->replica; }
  [[nodiscard]] bool writes() const { return kind <= Kind::erase; }
};

// Whether a computation has anything to do for an insert (no `before`) or an update.
[[nodiscard]] bool applies(const Computation& computation, Cells before, Cells after);

}  // namespace rowcast::plan
