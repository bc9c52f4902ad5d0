#pragma once

#include <vector>

#include "plan/operation.hpp"

namespace rowcast::replica {

// Builds BINLOG statements. Each is whole: its table maps, its rows events, and the end flag on the last.
class EventStatement {
 public:
  explicit EventStatement(std::uint32_t server_id) : server_id_{server_id} {}

  // The statement that a session must begin with.
  [[nodiscard]] std::string format_description() const;
  // A statement that inserts one row into a table of one column.
  [[nodiscard]] std::string probe(const schema::TableName& name) const;

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t held_bytes() const {
    return maps_.capacity() + events_.capacity() + sql_.capacity();
  }
  [[nodiscard]] std::size_t length() const { return (maps_.size() + events_.size()) / 3 * 4; }
  // What the operation adds to the length, or a little more.
  [[nodiscard]] static std::size_t length_of(const plan::Operation& operation);
  [[nodiscard]] bool can_take(const plan::Operation& operation) const;
  void add(const plan::Operation& operation);

  // The SQL, which lasts until the next call. The builder is then empty.
  [[nodiscard]] std::string_view finish();
  void clear();

 private:
  [[nodiscard]] bool continues_event(const plan::Operation& operation) const;
  void start_event(const plan::Operation& operation);
  void end_event();
  std::uint64_t table_number(const plan::Operation& operation);
  void append_table_map(std::uint64_t number, std::uint32_t timestamp, typeconv::Bytes body,
                        typeconv::Buffer& out) const;
  void append_rows_header(std::uint8_t type, std::uint32_t timestamp, std::uint64_t table, std::uint8_t flags,
                          typeconv::Buffer& out) const;
  void append_diff_marks(const plan::Operation& operation);

  std::uint32_t server_id_;
  std::vector<const plan::ReplicaTable*> tables_;
  typeconv::Buffer maps_;
  typeconv::Buffer events_;
  typeconv::Buffer sql_;
  std::size_t rows_ = 0;

  // The open event.
  std::size_t event_start_ = 0;
  std::size_t columns_start_ = 0;
  const plan::ReplicaTable* table_ = nullptr;
  plan::Operation::Kind kind_ = plan::Operation::Kind::insert;
  bool takes_more_ = false;
  bool foreign_key_checks_ = true;
};

}  // namespace rowcast::replica
