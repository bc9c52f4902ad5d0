#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "typeconv/values/text.hpp"

// ENUM and SET. An ENUM's value is its label's position from 1, or 0 for the empty string that stands for any
// unknown label. A SET's has a bit for each label.
namespace rowcast::typeconv {

// The value's label, or its labels with commas between them. Borrows from `type` or `scratch`.
[[nodiscard]] Text read_labels(const schema::ColumnType& type, Bytes value, Buffer& scratch);

// Writes the values of one ENUM or SET type, by label.
class LabelWriter {
 public:
  LabelWriter(const schema::ColumnType& type, schema::ServerVersion version);

  // `from_labels` says that the text came from read_labels, so that neither its order nor its being empty is
  // news.
  Loss store(Text text, bool from_labels, Buffer& out) const;

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Positions = std::unordered_map<std::string, std::uint32_t, Hash, std::equal_to<>>;

  [[nodiscard]] Bytes fold(Bytes label, Buffer& scratch) const;
  [[nodiscard]] std::uint32_t position_of(Bytes label, Loss& loss) const;
  [[nodiscard]] std::uint64_t numbered_value(Bytes text) const;
  [[nodiscard]] std::uint64_t set_value(Bytes text, bool any_order, Loss& loss) const;

  const Codec* codec_;
  bool is_set_;
  bool is_mariadb_;
  bool ignores_case_;
  bool ignores_accents_;
  bool ignores_controls_;
  std::size_t count_;
  std::size_t value_bytes_;
  Positions exact_;
  Positions folded_;
};

}  // namespace rowcast::typeconv
