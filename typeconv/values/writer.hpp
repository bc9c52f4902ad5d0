#pragma once

#include <memory>
#include <optional>

#include "typeconv/values/labels.hpp"
#include "typeconv/values/temporal_text.hpp"

namespace rowcast::typeconv {

// Types of one family are read into the same kind of value.
enum class Family : std::uint8_t { number, temporal, string, labels, json, geometry, vector, identifier };

[[nodiscard]] Family family_of(const schema::ColumnType& type);

// Any value as the text that ALTER TABLE would put into a string column; a TIMESTAMP in UTC.
// Borrows from its arguments. Throws DamagedValue.
[[nodiscard]] Text read_as_text(const schema::ColumnType& type, Bytes value, schema::ServerVersion version,
                                Buffer& scratch, Loss& loss);

// Stores text in a column of any type, as ALTER TABLE does from a string column.
class TextWriter {
 public:
  // Borrows `type`, and the zone of `syntax`.
  TextWriter(const schema::ColumnType& type, const MomentSyntax& syntax);

  // `from_labels` is as for LabelWriter.
  Loss store(Text text, Buffer& out, bool from_labels = false) const;

 private:
  Loss store_parsed(Bytes utf8, Buffer& out) const;
  Loss store_identifier(Bytes utf8, Buffer& out) const;

  const schema::ColumnType& type_;
  Family family_;
  MomentSyntax syntax_;
  std::optional<StringWriter> strings_;
  std::optional<LabelWriter> labels_;
};

// For values that SQL gives in UTC, and that the type is known to hold.
[[nodiscard]] MomentSyntax utc_syntax(schema::ServerVersion version);

}  // namespace rowcast::typeconv
