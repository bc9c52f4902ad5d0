#pragma once

#include <vector>

#include "base/arena.hpp"
#include "plan/replica_table.hpp"

namespace rowcast::plan {

using typeconv::Bytes;
using typeconv::Cell;
using typeconv::Cells;
using CellRow = std::vector<Cell>;

// A row image and the bitmap of its columns. It borrows from a batch or a plan.
struct Image {
  const char* present = nullptr;
  Bytes bytes;

  [[nodiscard]] bool exists() const { return present != nullptr; }
};

[[nodiscard]] Image store(Cells cells, Arena& arena);
// No image gives no cells.
void split(Image image, std::span<const typeconv::Width> widths, CellRow& cells);

[[nodiscard]] bool is_whole(Cells cells);
[[nodiscard]] bool has_all(Cells cells, const Columns& columns);
// Whether an update may give one of the columns a new value. It does if the old one is not known.
[[nodiscard]] bool changes_any(Cells before, Cells after, const Columns& columns);

[[nodiscard]] std::string display(const schema::ColumnType& type, Cell cell);
// "`id` = 7, `code` = 'abc'": the key of a row, or the first columns of one that shows no key.
[[nodiscard]] std::string describe_row(const ReplicaTable& table, Cells cells);

}  // namespace rowcast::plan
