#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "client/connection.hpp"
#include "plan/operation.hpp"

namespace rowcast::replica {

// Turns operations into SQL statements. Neighbours that are alike, and cannot depend on each other, share
// one.
class SqlScript {
 public:
  // What the server must answer to one statement.
  struct Expectation {
    std::optional<std::uint64_t> rows;
    unsigned warnings = 0;
  };

  // A value that would not fit into a statement goes ahead of it through the session.
  SqlScript(client::Connection& replica, std::size_t packet_bytes)
      : replica_{replica}, packet_bytes_{packet_bytes} {}

  // A bound on the SQL of most operations: JSON and keyless rows can take more.
  [[nodiscard]] static std::size_t length_of(const plan::Operation& operation);
  [[nodiscard]] std::size_t length() const { return text_.size() + open_bytes_; }
  [[nodiscard]] std::size_t held_bytes() const { return text_.capacity(); }

  void add(const plan::Operation& operation);
  void add(std::string_view statement, Expectation expectation = {std::nullopt, 0});

  // Both last until it is cleared.
  [[nodiscard]] std::string_view finish();
  [[nodiscard]] const std::vector<Expectation>& expectations() const { return expectations_; }
  void clear();

 private:
  [[nodiscard]] bool stands_alone(const plan::Operation& operation) const;
  [[nodiscard]] bool continues(const plan::Operation& operation) const;
  void set_checks(const plan::Operation& operation);
  void open(const plan::Operation& operation, plan::Operation::Kind kind);
  void add_row(const plan::Operation& operation, const std::string& key);
  void close();
  void add_versioned(const plan::Operation& operation);
  [[nodiscard]] std::string key_of_row(const plan::ReplicaTable& table) const;
  void append_value(const plan::Operation& operation, std::size_t column, typeconv::Buffer& out);
  std::string send_ahead(typeconv::Bytes bytes);

  client::Connection& replica_;
  std::size_t packet_bytes_;
  typeconv::Buffer text_;
  std::vector<Expectation> expectations_;
  std::optional<std::pair<bool, bool>>
      checks_;  // of foreign keys and of constraints, as the script has set them
  std::vector<std::string> variables_;
  plan::CellRow before_;
  plan::CellRow after_;

  // The statement that is still taking rows.
  const plan::ReplicaTable* table_ = nullptr;
  plan::Operation::Kind kind_ = plan::Operation::Kind::insert;
  bool is_alone_ = false;
  plan::Columns columns_;
  std::string present_;
  std::vector<typeconv::Buffer> values_;  // an update's, by column
  typeconv::Buffer rows_;                 // an insert's values, or else the keys
  boost::unordered_flat_set<std::string> keys_;
  Expectation open_;
  std::size_t open_bytes_ = 0;
};

}  // namespace rowcast::replica
