#pragma once

#include <memory>
#include <set>

#include "plan/batch.hpp"
#include "plan/image.hpp"
#include "plan/tally.hpp"

namespace rowcast::plan {

// One row change in the replica's columns. Cells last until the next change is read, images as long as the
// arena.
struct Change {
  const Binding* binding = nullptr;
  const log::Place* place = nullptr;
  log::ChangeKind kind = log::ChangeKind::insert;
  bool foreign_key_checks = true;
  bool check_constraints = true;
  Cells before;
  Cells after;
  Image before_image;
  Image after_image;
  Cells source_before;
  Cells source_after;
  Image source_before_image;
  Image source_after_image;  // does not exist if it held JSON diffs
  // The columns of `after` that still hold JSON diffs, as a bitmap, or null.
  const char* diff_columns = nullptr;
};

// Walks the row changes of some transactions, converts them, and counts what is lost.
class ChangeReader {
 public:
  // With `logs_losses`, each loss also becomes a line of JSON.
  explicit ChangeReader(bool logs_losses) : logs_losses_{logs_losses} {}

  void open(const Batch& batch, Batch::Range range);

  // Null at the end, or, with `pause`, as soon as the arena can be cleared: events from a spool are read into
  // it. Throws Stop for a change that the replica must not take, and Failure for a damaged one.
  [[nodiscard]] const Change* next(Arena& arena, bool pause);
  [[nodiscard]] bool at_end() const { return at_end_; }

  [[nodiscard]] Tally& tally() { return tally_; }
  [[nodiscard]] const log::Spool* loss_lines() const { return loss_lines_.get(); }

 private:
  bool open_next_event(Arena& arena);
  [[nodiscard]] bool is_uncascaded_replace() const;
  bool next_row();
  void convert(Arena& arena);
  void resolve_diffs(Arena& arena);
  void refuse_mismatched_cascade() const;
  void count_losses();
  void log_loss(const typeconv::LostValue& lost);

  bool logs_losses_;
  const Batch* batch_ = nullptr;
  Batch::Range remaining_;
  const Batch::Transaction* transaction_ = nullptr;
  std::span<const log::RowsEvent> events_;
  const log::RowsEvent* event_ = nullptr;
  bool in_event_ = false;
  bool at_end_ = false;
  bool spooled_ = false;
  std::uint64_t spool_offset_ = 0;
  std::vector<log::RowsEvent> spooled_events_;

  log::RowCursor cursor_;
  std::set<std::string, std::less<>> deleted_rows_;
  Change change_;
  CellRow resolved_;
  std::vector<std::pair<std::size_t, Cell>> kept_diffs_;
  typeconv::ConvertedRow before_;
  typeconv::ConvertedRow after_;
  typeconv::Buffer text_;
  Tally tally_;
  std::unique_ptr<log::Spool> loss_lines_;
};

}  // namespace rowcast::plan
