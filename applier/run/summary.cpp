#include "run/summary.hpp"

#include "base/terminal.hpp"

namespace rowcast::run {
namespace {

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

void Summary::add(const plan::Tally& done, log::Progress after, const plan::Batch& batch,
                  plan::Batch::Range range) {
  tally.add(done);
  gauges.update([&](Reading& reading) {
    reading.transactions = tally.transactions;
    reading.rows = tally.rows();
    reading.written_rows = tally.written_rows;
    for (const auto& entry : done.losses) reading.lost_values += entry.second.count;
    reading.position = after.position();
    reading.unread_bytes = batch.unread_bytes;
    reading.source_time = std::max(reading.source_time, batch.source_time(range));
  });
  progress = std::move(after);
}

void Summary::note_sql_writer(std::string_view reason) {
  const std::lock_guard lock{mutex_};
  if (reasons_for_sql_.emplace(reason).second)
    inform(fmt::format("writing SQL in place of row events: {}", reason));
}

JsonObject summary_as_json(const Summary& summary, std::chrono::duration<double> time, bool dry_run) {
  const plan::Tally& tally = summary.tally;
  const auto list = [](const auto& texts) { return std::vector<std::string>{texts.begin(), texts.end()}; };
  std::vector<JsonObject> losses;
  for (const auto& [key, lost] : tally.losses) {
    const auto& [table, column, kind] = key;
    losses.push_back(JsonObject{}
                         .add("table", to_string(table))
                         .add("column", column)
                         .add("kind", to_string(kind))
                         .add("count", lost.count));
  }
  JsonObject assumed;
  for (const auto& [what, tables] : summary.assumptions) assumed.add(what, list(tables));
  const log::Progress progress = summary.progress.value_or(log::Progress{});
  return JsonObject{}
      .add("dry_run", dry_run)
      .add("seconds", time.count())
      .add("transactions", tally.transactions)
      .add("inserts", tally.inserts)
      .add("updates", tally.updates)
      .add("deletes", tally.deletes)
      .add("converted_rows", tally.converted_rows)
      .add("written_rows", tally.written_rows)
      .add("statements_run", summary.statements_run)
      .add("statements_skipped", summary.statements_skipped)
      .add("conversions", list(summary.conversions))
      .add("losses", losses)
      .add("dropped_columns", list(summary.dropped_columns))
      .add("assumed", assumed)
      .add("filtered_tables", list(summary.filtered_tables))
      .add("skipped", summary.skipped_transactions)
      .add("reasons_for_sql", list(summary.reasons_for_sql()))
      .add("position", progress.position())
      .add("gtids", to_string(progress.gtids()));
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
  if (!summary.filtered_tables.empty()) line("filtered", first_few(summary.filtered_tables));
  for (const std::string& reason : summary.reasons_for_sql()) line("as SQL", reason);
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
