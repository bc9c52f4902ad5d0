#pragma once

#include <memory>
#include <optional>
#include <string>

#include "typeconv/bytes.hpp"
#include "typeconv/loss.hpp"
#include "typeconv/verdict.hpp"

namespace rowcast::typeconv {

// Converts values between two types whose verdict is not `impossible`. Threads may share one.
class Converter {
 public:
  Converter(const schema::ColumnType& source, const schema::ColumnType& replica, const Target& target);

  // Appends what the replica's ALTER TABLE would store. `value` has the length that its type implies.
  // Throws DamagedValue.
  Loss convert(Bytes value, Buffer& out) const;

  // Whether every value keeps its bytes.
  [[nodiscard]] bool copies() const;

 private:
  class Route;
  std::shared_ptr<const Route> route_;
};

// A value of the source's type that this pair loses; nothing unless the pair is lossy.
[[nodiscard]] std::optional<std::string> example_loss(const schema::ColumnType& source,
                                                      const schema::ColumnType& replica,
                                                      const Target& target);

// What ALTER TABLE stores in place of a NULL: 0, '', the zero date. Nothing where it would fail.
[[nodiscard]] std::optional<std::string> null_substitute(const schema::ColumnType& type,
                                                         const Target& target);

// What ALTER TABLE stores in a new NOT NULL column that has no default. Nothing where it would fail.
[[nodiscard]] std::optional<std::string> implicit_default(const schema::ColumnType& type);

// The value of a literal default (see schema::ColumnDefault). Nothing if the type cannot hold it.
[[nodiscard]] std::optional<std::string> encode_default(const schema::ColumnType& type,
                                                        std::string_view text);

// Whether a string's bytes, without the length prefix, are well-formed in the character set.
[[nodiscard]] bool is_well_formed(Bytes text, const schema::Charset& charset);

// Appends text as UTF-8. Returns false if part of it had to be replaced.
bool append_utf8(Bytes text, const schema::Charset& charset, Buffer& out);

}  // namespace rowcast::typeconv
