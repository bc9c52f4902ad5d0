#include <algorithm>
#include <array>
#include <map>

#include "base/terminal.hpp"
#include "dump/report.hpp"

namespace rowcast::dump {
namespace {

constexpr std::size_t largest_shown = 5;

struct Tally {
  std::array<std::uint64_t, 3> rows{};  // by kind of change
  std::uint64_t bytes = 0;

  void add(log::ChangeKind kind, std::uint64_t more_rows, std::uint64_t more_bytes) {
    rows[static_cast<std::size_t>(kind)] += more_rows;
    bytes += more_bytes;
  }
};

template <typename Cell>
void print_line(Buffer& out, const Cell& inserts, const Cell& updates, const Cell& deletes, const Cell& bytes,
                std::string_view name) {
  fmt::format_to(fmt::appender{out}, "{:>10} {:>10} {:>10} {:>13}  {}\n", inserts, updates, deletes, bytes,
                 printable(name));
}

void print_heading(Buffer& out, std::string_view name) {
  out.push_back('\n');
  print_line<std::string_view>(out, "inserts", "updates", "deletes", "row bytes", name);
}

void print_tally(Buffer& out, const Tally& tally, std::string_view name) {
  print_line(out, tally.rows[0], tally.rows[1], tally.rows[2], tally.bytes, name);
}

class Summary final : public Report {
 public:
  void begin(const log::Transaction& transaction, Buffer& /*out*/) override {
    if (transactions_++ == 0) first_ = transaction.place;
    last_ = transaction.place;
    statements_ += transaction.statement ? 1 : 0;
    earliest_ = std::min(earliest_, last_.timestamp);
    latest_ = std::max(latest_, last_.timestamp);
    present_ = {};
  }

  void add(const log::Transaction& transaction, const log::RowsEvent& event, Buffer& /*out*/) override {
    const log::TableMap& map = *transaction.tables[event.table];
    std::uint64_t rows = 0;
    for (cursor_.open(map, event); cursor_.next();) ++rows;
    for (Tally* tally : {&tables_[map.table.name], &present_, &total_})
      tally->add(event.kind, rows, event.rows.size());
  }

  void end(const log::Transaction& transaction) override {
    if (present_.bytes == 0) return;
    const auto smaller = std::ranges::find_if(
        largest_, [this](const auto& other) { return other.first.bytes < present_.bytes; });
    largest_.emplace(smaller, present_, transaction.place);
    if (largest_.size() > largest_shown) largest_.pop_back();
  }

  void finish(Buffer& out) override {
    fmt::format_to(fmt::appender{out}, "Transactions: {}\n", transactions_);
    if (transactions_ == 0) return;
    fmt::format_to(fmt::appender{out},
                   "Statements:   {}\nFirst:        {}\nLast:         {}\nTime span:    {} to {} ({} s)\n",
                   statements_, printable(to_string(first_)), printable(to_string(last_)),
                   utc_text(earliest_), utc_text(latest_), latest_ - earliest_);
    if (tables_.empty()) return;

    std::multimap<std::uint64_t, const schema::TableName*, std::greater<>> by_size;
    for (const auto& [name, tally] : tables_) by_size.emplace(tally.bytes, &name);
    print_heading(out, "table");
    for (const auto& [bytes, name] : by_size) print_tally(out, tables_[*name], to_string(*name));
    print_tally(out, total_, "(all)");
    print_heading(out, "largest transactions");
    for (const auto& [tally, place] : largest_) print_tally(out, tally, to_string(place));
  }

 private:
  log::RowCursor cursor_;
  std::map<schema::TableName, Tally> tables_;
  Tally present_;
  Tally total_;
  std::vector<std::pair<Tally, log::Place>> largest_;
  std::uint64_t transactions_ = 0;
  std::uint64_t statements_ = 0;
  log::Place first_;
  log::Place last_;
  std::uint32_t earliest_ = UINT32_MAX;
  std::uint32_t latest_ = 0;
};

}  // namespace

std::unique_ptr<Report> summary() { return std::make_unique<Summary>(); }

}  // namespace rowcast::dump
