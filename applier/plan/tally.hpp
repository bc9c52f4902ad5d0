#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "schema/table.hpp"
#include "typeconv/converter.hpp"

namespace rowcast::plan {

// What some transactions came to.
struct Tally {
  using LossKey = std::tuple<schema::TableName, std::string, typeconv::Loss>;
  struct Losses {
    std::uint64_t count = 0;
    std::string example;  // the first
  };

  std::uint64_t transactions = 0;
  std::uint64_t inserts = 0;
  std::uint64_t updates = 0;
  std::uint64_t deletes = 0;
  std::uint64_t converted_rows = 0;
  std::uint64_t written_rows = 0;  // after merging
  std::map<LossKey, Losses, std::less<>> losses;

  [[nodiscard]] std::uint64_t rows() const { return inserts + updates + deletes; }
  void add(const Tally& later);
};

}  // namespace rowcast::plan
