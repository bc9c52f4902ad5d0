#include <algorithm>

#include "log/event.hpp"
#include "log/transaction.hpp"

namespace rowcast::log {

void RowCursor::open(const TableMap& map, const RowsEvent& event) {
  map_ = &map;
  event_ = event;
  started_ = false;
  before_.resize(event.before_columns != nullptr ? map.widths.size() : 0);
  after_.resize(event.after_columns != nullptr ? map.widths.size() : 0);
  before_image_ = after_image_ = {};
  diff_columns_.clear();
}

bool RowCursor::next() {
  // An event has at least one row. That of a minimal insert of nothing but defaults has no bytes.
  Bytes& rows = event_.rows;
  if (started_ && rows.empty()) return false;
  started_ = true;
  const std::size_t size = rows.size();
  const auto split = [&](const char* columns, typeconv::Cell* cells) {
    const Bytes image = rows.substr(0, typeconv::split_image(map_->widths, columns, rows, cells));
    rows.remove_prefix(image.size());
    return image;
  };
  if (event_.before_columns != nullptr) before_image_ = split(event_.before_columns, before_.data());
  if (event_.partial_json) read_diff_marks();
  if (event_.after_columns != nullptr) after_image_ = split(event_.after_columns, after_.data());
  if (size != 0 && rows.size() == size) throw Damage{"an event has bytes after a row of no columns"};
  if (event_.partial_json) {
    std::erase_if(diff_columns_, [this](std::size_t column) { return !after_[column].has_value(); });
  }
  return true;
}

// marks := options [bitmap]     one bit for each JSON column of the table, whether in the image or not
void RowCursor::read_diff_marks() {
  Cursor cursor{event_.rows};
  diff_columns_.clear();
  const std::uint64_t options = cursor.packed();
  if (options > 1) throw Damage{"a row has unknown options"};
  unsigned bits = 0;
  std::size_t json_columns = 0;
  for (std::size_t column = 0; options != 0 && column < map_->widths.size(); ++column) {
    if (map_->table.columns[column].log_type.code != typeconv::TypeCode::json) continue;
    bits = json_columns++ % 8 == 0 ? cursor.byte() : bits >> 1;
    if ((bits & 1) != 0) diff_columns_.push_back(column);
  }
  event_.rows = cursor.rest();
}

}  // namespace rowcast::log
