#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "schema/table.hpp"
#include "typeconv/pairing.hpp"
#include "typeconv/policy.hpp"

// A model of what the servers' own appliers do with a row whose column types differ from the replica's. They
// compare sizes in bytes, and know nothing of signs, character sets or labels.
namespace rowcast::typeconv {

// What an applier does with a pair under a policy, from the best to the worst.
enum class Outcome : std::uint8_t {
  exact,
  loses,     // a loss that the policy allows
  stops,     // on some values
  refuses,   // on the first row
  corrupts,  // stores a wrong value, with no error and no consent
};

[[nodiscard]] std::string_view to_string(Outcome outcome);

// A value that goes wrong, and what is stored for it. Both are text for a message.
struct Example {
  std::string value;
  std::string stored;  // empty if nothing is
};

// An example of what ALTER TABLE loses; empty unless the pair is lossy.
[[nodiscard]] Example altered_example(const schema::ColumnType& source, const schema::ColumnType& replica,
                                      const Target& target);

struct NativeForecast {
  Outcome outcome = Outcome::exact;
  std::string reason;  // empty if exact
  Example example;
  bool merges_values = false;  // two values can become one
};

[[nodiscard]] std::uint64_t capacity_bytes(const schema::ColumnType& string);
[[nodiscard]] inline unsigned fraction_bytes(const schema::ColumnType& time) { return (time.scale + 1U) / 2; }

// How the server classes a pair. A policy permits or refuses this as it does a true verdict.
[[nodiscard]] Verdict native_verdict(const schema::ColumnType& source, const schema::ColumnType& replica,
                                     schema::Flavor flavor);

[[nodiscard]] NativeForecast forecast_native(const schema::ColumnType& source,
                                             const schema::ColumnType& replica, const Policy& policy,
                                             const Target& target);

// By position, but for the columns that MySQL knows to be on one side only.
[[nodiscard]] Pairing native_pairing(const schema::Table& source, const schema::Table& replica,
                                     schema::ServerVersion version);

}  // namespace rowcast::typeconv
