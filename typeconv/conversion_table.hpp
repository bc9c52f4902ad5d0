#pragma once

#include <optional>
#include <string>
#include <vector>

#include "typeconv/converter.hpp"
#include "typeconv/pairing.hpp"
#include "typeconv/policy.hpp"
#include "typeconv/row.hpp"

namespace rowcast::typeconv {

// One replica column, and where its values come from.
struct ColumnConversion {
  std::optional<std::size_t> source;  // unset for a column that only the replica has
  schema::ColumnType source_type;
  Verdict verdict = Verdict::identical;
};

// How rows of one source table become rows of one replica table.
class ConversionTable {
 public:
  // Throws Refusal if the columns cannot be paired. Pairs that the policy refuses are listed, not thrown.
  ConversionTable(const SourceTable& source, const schema::Table& replica, const PairingRules& rules,
                  const Policy& policy, const Target& target);

  [[nodiscard]] const std::vector<ColumnConversion>& columns() const;  // one for each replica column
  [[nodiscard]] const std::vector<std::size_t>& dropped() const;  // source columns that the replica lacks
};

}  // namespace rowcast::typeconv
