#include "run/summary.hpp"

#include "base/terminal.hpp"

namespace rowcast::run {
namespace {

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string first_few(const std::set<std::string>& names) {
  constexpr std::size_t most = 3;
  if (names.size() <= most + 1) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(names.begin(), std::next(names.begin(), most), ", "),
                     names.size() - most);
}

}  // namespace

void Summary::note(const plan::Binding& binding) {
  const std::string table = to_string(binding.source.name);
  const std::vector<typeconv::ColumnConversion>& columns = binding.conversion.columns();
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (!columns[index].source || columns[index].verdict == typeconv::Verdict::identical) continue;
    const schema::Column& column = binding.replica->column(index);
    conversions.insert(fmt::format("{}.{}: {} to {} ({})", table, column.name,
                                   to_sql(columns[index].source_type), to_sql(column.type),
                                   to_string(columns[index].verdict)));
  }
  for (const std::size_t column : binding.conversion.dropped()) {
    dropped_columns.insert(fmt::format("{}.{}: {}, which the replica lacks", table,
                                       binding.source.column_name(column),
                                       to_sql(known_type(binding.source.columns[column]))));
  }
  if (!binding.conversion.assumptions().empty()) {
    std::set<std::string_view> sorted{binding.conversion.assumptions().begin(),
                                      binding.conversion.assumptions().end()};
    assumptions[fmt::format("{}", fmt::join(sorted, ", "))].insert(table);
  }
}

std::string format_summary(const Summary& summary, std::chrono::duration<double> time, bool dry_run) {
  const plan::Tally& tally = summary.tally;
  std::string text = fmt::format("{} {} with {} in {:.2f} s.\n", dry_run ? "Dry run: would apply" : "Applied",
                                 counted(tally.transactions, "transaction"),
                                 counted(tally.rows(), "row change"), time.count());
  const auto line = [&](std::string_view label, std::string_view value) {
    text += fmt::format("  {:11}{}\n", label, printable(value));
  };
  if (tally.rows() > 0) {
    line(
        "rows",
        fmt::format(
            "{}, {}, {}; {} converted{}", counted(tally.inserts, "insert"), counted(tally.updates, "update"),
            counted(tally.deletes, "delete"), fmt::group_digits(tally.converted_rows),
            dry_run ? "" : fmt::format("; {} written after merging", fmt::group_digits(tally.written_rows))));
  }
  if (summary.batches > 1 || summary.replayed_batches > 0) {
    line("batches",
         fmt::format(
             "{}{}", summary.batches,
             summary.replayed_batches > 0 ? fmt::format(", {} replayed", summary.replayed_batches) : ""));
  }
  if (summary.statements_run + summary.statements_skipped > 0) {
    line("ddl", fmt::format("{} run, {} skipped", counted(summary.statements_run, "statement"),
                            summary.statements_skipped));
  }
  for (const std::string& conversion : summary.conversions) line("converted", conversion);
  for (const auto& [key, losses] : tally.losses) {
    const auto& [table, column, kind] = key;
    line("lost", fmt::format("{}.{}: {} {}; {}", to_string(table), column, counted(losses.count, "value"),
                             to_string(kind), losses.example));
  }
  for (const std::string& column : summary.dropped_columns) line("dropped", column);
  for (const auto& [what, tables] : summary.assumptions) {
    line("assumed", fmt::format("{} as on the replica, for {}", what, first_few(tables)));
  }
  for (const std::string& place : summary.skipped_transactions) line("skipped", place);
  if (summary.prepared_transactions > 0) {
    line("prepared", counted(summary.prepared_transactions, "XA transaction") +
                         ", kept until the log commits or rolls back");
  }
  if (summary.progress && !summary.progress->position().empty())
    line("position", summary.progress->position());
  if (summary.progress && !summary.progress->gtids().empty())
    line("gtids", to_string(summary.progress->gtids()));
  return text;
}

}  // namespace rowcast::run
