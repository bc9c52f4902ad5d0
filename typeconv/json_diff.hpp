#pragma once

#include "typeconv/bytes.hpp"

namespace rowcast::typeconv {

// Applies the diffs of a partial JSON update to a document, and appends the new one. All three are values,
// with their four-byte length. Throws DamagedValue, also for a path that the document lacks.
void apply_json_diffs(Bytes document, Bytes diffs, Buffer& out);

// An SQL expression for MySQL that applies them to the document in a column.
[[nodiscard]] std::string json_diffs_as_sql(std::string column, Bytes diffs);

}  // namespace rowcast::typeconv
