#pragma once

#include <optional>
#include <string>

#include "typeconv/verdict.hpp"

// A pair is lossy if one of the source's values is lost, so a verdict is a search for such a witness. The
// hardest values of a type are few, and go through the very converter that rows do.
namespace rowcast::typeconv {

// Whether two types differ at most in how their values are sorted, shown or laid out.
[[nodiscard]] bool have_same_values(const schema::ColumnType& one, const schema::ColumnType& other);

// A value that may be too long to build just for a verdict.
struct Witness {
  std::string unit;  // a whole value, or a character of a string or JSON string, or a point of a geometry
  std::size_t repeats = 0;  // of such a part; 0 for a whole value

  [[nodiscard]] std::string value(const schema::ColumnType& source) const;
};

[[nodiscard]] std::optional<Witness> find_witness(const schema::ColumnType& source,
                                                  const schema::ColumnType& replica, const Target& target);

}  // namespace rowcast::typeconv
