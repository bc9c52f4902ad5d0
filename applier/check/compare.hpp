#pragma once

#include <string>
#include <vector>

#include "check/finding.hpp"
#include "schema/catalog.hpp"

namespace rowcast::check {

// What becomes of each source table's rows. The findings have no place yet.
[[nodiscard]] std::vector<Finding> compare_catalogs(const schema::Catalog& source,
                                                    const schema::Catalog& replica, const Applier& applier);

// Two definitions of one table, and what the comparison of their columns tells that of their keys.
struct TablePair {
  const schema::Table& source;
  const schema::Table& replica;
  const Applier& applier;
  typeconv::Pairing pairing;
  std::vector<bool> merges_values;  // for each replica column: whether two source values can become one
};

// Returns false if the columns cannot be paired.
bool compare_columns(TablePair& pair, std::vector<Finding>& findings);
void find_hazards(const TablePair& pair, std::vector<Finding>& findings);

// Whether two expressions differ only as a server's spelling differs from a person's.
[[nodiscard]] bool same_expression(std::string_view a, std::string_view b);

}  // namespace rowcast::check
