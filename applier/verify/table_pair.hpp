#pragma once

#include <array>

#include "client/connection.hpp"
#include "typeconv/conversion_table.hpp"

namespace rowcast::verify {

enum Side : std::uint8_t { source, replica };
inline constexpr std::array both_sides{source, replica};
template <typename Item>
using BySide = std::array<Item, both_sides.size()>;

// A row's compared columns in the replica's types, key first. Nothing stands for NULL.
using Row = std::vector<std::optional<std::string>>;

// A source's table and the replica's: what to ask each server, and how to bring the answers to one form.
class TablePair {
 public:
  // Throws typeconv::Refusal.
  TablePair(BySide<schema::Table> tables, BySide<schema::ServerVersion> versions,
            const typeconv::PairingRules& rules, const typeconv::Target& target);

  [[nodiscard]] const schema::TableName& name(Side side) const { return tables_[side].name; }
  [[nodiscard]] std::size_t column_count() const { return columns_.size(); }
  [[nodiscard]] const schema::Column& column(std::size_t index, Side side = replica) const {
    return tables_[side].columns[columns_[index][side]];
  }
  // With no key, a row is known by all its values.
  [[nodiscard]] bool has_key() const { return key_count_ > 0; }
  [[nodiscard]] std::size_t identifying_count() const { return has_key() ? key_count_ : columns_.size(); }
  // Whether the first column is ordered alike on both sides, so that a range of it means the same rows.
  [[nodiscard]] bool has_ranges() const { return has_ranges_; }

  // An SQL expression for a number that tells one row's values from another's. Where two rows give the same
  // on both sides, the replica's is as it should be. Empty if a server cannot tell.
  [[nodiscard]] const std::string& checksum(Side side) const { return checksums_[side]; }
  // The same for just the identifying columns.
  [[nodiscard]] const std::string& key_checksum(Side side) const { return key_checksums_[side]; }

  [[nodiscard]] std::string select(Side side, const std::string& condition) const;
  // Takes a row of that SELECT.
  [[nodiscard]] Row read(Side side, client::RowView selected) const;
  // A condition that finds the row by its key. Nothing if that cannot be said for this side.
  [[nodiscard]] std::optional<std::string> find(Side side, const Row& row) const;

 private:
  void choose_columns();
  void choose_key();
  [[nodiscard]] std::optional<std::string> comparable(std::size_t index, Side side) const;

  BySide<schema::Table> tables_;
  BySide<schema::ServerVersion> versions_;
  typeconv::ConversionTable conversion_;
  std::vector<BySide<std::size_t>> columns_;
  std::size_t key_count_ = 0;
  std::vector<std::optional<typeconv::Converter>> to_source_key_;
  bool has_ranges_ = false;
  BySide<std::string> checksums_;
  BySide<std::string> key_checksums_;
};

}  // namespace rowcast::verify
