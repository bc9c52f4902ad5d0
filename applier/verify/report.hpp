#pragma once

#include <map>

#include "verify/comparer.hpp"

namespace rowcast::verify {

struct Difference {
  enum class Kind : std::uint8_t { missing, extra, different, unsettled };
  struct Value {
    std::string text;
    std::string json;
  };
  struct Column {
    std::string name;
    BySide<Value> values;  // the source's as the replica should hold it
  };

  Kind kind;
  std::uint64_t count = 1;  // of equal rows
  std::vector<std::pair<std::string, Value>> key;
  std::vector<Column> columns;
};

struct TableReport {
  std::uint64_t rows = 0;                 // of the source
  std::array<std::uint64_t, 4> counts{};  // by kind
  std::vector<Difference> differences;    // the first few
  std::string problem;                    // why it could not be compared

  void add(const TablePair& table, const Rows& found, bool is_settled, std::size_t most_listed);
  [[nodiscard]] std::uint64_t count(Difference::Kind kind) const {
    return counts.at(static_cast<std::size_t>(kind));
  }
  [[nodiscard]] bool differs() const {
    return !problem.empty() || count(Difference::Kind::missing) + count(Difference::Kind::extra) +
                                       count(Difference::Kind::different) >
                                   0;
  }
};

struct Report {
  std::map<schema::TableName, TableReport> tables;  // by the replica's names

  [[nodiscard]] bool differs() const;
  [[nodiscard]] std::uint64_t count(Difference::Kind kind) const;
  [[nodiscard]] std::uint64_t rows() const;
};

[[nodiscard]] std::string format_text(const Report& report, std::chrono::duration<double> time);
[[nodiscard]] std::string format_json(const Report& report);

}  // namespace rowcast::verify
