#include "verify/verify.hpp"

#include <algorithm>
#include <deque>
#include <future>

#include "base/terminal.hpp"
#include "base/words.hpp"
#include "replica/row_queries.hpp"
#include "schema/server_catalog.hpp"
#include "typeconv/render.hpp"
#include "typeconv/time_zone.hpp"

namespace rowcast::verify {
namespace {

// Few enough that no read view is held for long.
constexpr std::size_t chunk_rows = 50000;

// Hands out the tables' chunks, in key order, to any thread.
class Chunks {
 public:
  struct Chunk {
    const TablePair* table;
    BySide<std::string> conditions;
  };

  explicit Chunks(const std::deque<TablePair>& tables) : tables_{tables} {}

  std::optional<Chunk> next(client::Connection& from) {
    const std::lock_guard lock{mutex_};
    if (next_ == tables_.size()) return std::nullopt;
    const TablePair& table = tables_[next_];
    Chunk chunk{&table, {"TRUE", "TRUE"}};
    bound(chunk, " > ", from.version());
    last_ = table.has_ranges() ? find_end(chunk, from) : std::nullopt;
    bound(chunk, " <= ", from.version());
    if (!last_) ++next_;
    return chunk;
  }

  void abandon() {
    const std::lock_guard lock{mutex_};
    next_ = tables_.size();
  }

 private:
  void bound(Chunk& chunk, std::string_view relation, schema::ServerVersion version) const {
    if (!last_) return;
    const std::string literal =
        rowcast::replica::sql_comparand(chunk.table->column(0, source), typeconv::Cell::of(*last_), version);
    for (const Side side : both_sides)
      chunk.conditions[side] += fmt::format(
          " AND {}{}{}", schema::quote_name(chunk.table->column(0, side).name), relation, literal);
  }

  static std::optional<std::string> find_end(const Chunk& chunk, client::Connection& from) {
    const schema::Column& key = chunk.table->column(0, source);
    const std::string name = schema::quote_name(key.name);
    const schema::ResultRows rows = from.query(fmt::format(
        "SELECT {} FROM {} AS t WHERE {} ORDER BY t.{} LIMIT 1 OFFSET {}",
        typeconv::select_expression(key.type, name, from.version()),
        schema::quote_name(chunk.table->name(source)), chunk.conditions[source], name, chunk_rows - 1));
    if (rows.empty()) return std::nullopt;
    typeconv::Buffer value;
    typeconv::encode_selected(key.type, rows[0].at(0).value_or(""), from.version(), value);
    return fmt::to_string(value);
  }

  const std::deque<TablePair>& tables_;
  std::mutex mutex_;
  std::size_t next_ = 0;
  std::optional<std::string> last_;  // the end of the table's previous chunk
};

std::deque<TablePair> pair_tables(const Job& job, Comparer& servers, Counters& counters, Report& report) {
  client::Connection& from = servers.server(source);
  client::Connection& to = servers.server(replica);
  std::shared_ptr<const typeconv::TimeZone> zone;
  const typeconv::Target target{to.version(),
                                [&] { return zone ? zone : zone = typeconv::read_time_zone(to); }};
  std::deque<TablePair> pairs;
  for (const schema::ResultRow& row :
       from.query("SELECT table_schema, table_name, table_rows FROM information_schema.tables "
                  "WHERE table_type IN ('BASE TABLE', 'SYSTEM VERSIONED') ORDER BY 1, 2")) {
    const schema::TableName name{row.at(0).value_or(""), row.at(1).value_or("")};
    if (schema::is_system_database(name.database) || !job.filter.keeps(name)) continue;
    const std::optional<schema::Table> own = schema::read_table(from, name);
    if (!own) continue;
    const schema::TableName partner = job.filter.rewritten(name);
    if (report.tables.contains(partner))
      throw Failure{fmt::format("two tables of the source are rewritten to {}", schema::quote_name(partner)),
                    "leave them out with --exclude"};
    TableReport& table = report.tables[partner];
    try {
      const std::optional<schema::Table> twin = schema::read_table(to, partner);
      if (!twin)
        throw typeconv::Refusal{"the replica has no such table, or this account may not see it",
                                "create it, or --exclude it"};
      pairs.emplace_back(BySide<schema::Table>{*own, *twin},
                         BySide<schema::ServerVersion>{from.version(), to.version()}, job.pairing, target);
      counters.estimated_rows += parse_number<std::uint64_t>(row.at(2).value_or("")).value_or(0);
    } catch (const typeconv::Refusal& refusal) {
      table.problem = fmt::format("{} ({})", refusal.what(), refusal.advice());
    }
  }
  if (report.tables.empty())
    throw Failure{"there is no table to compare",
                  "check the filters, and that the account may SELECT from the source's tables"};
  return pairs;
}

}  // namespace

Report verify(Job job, Counters& counters) {
  Report report;
  std::deque<Comparer> comparers;
  comparers.emplace_back(job.servers, job.patience);
  for (const Side side : both_sides) job.servers[side] = comparers[0].server(side).endpoint();
  const std::deque<TablePair> pairs = pair_tables(job, comparers[0], counters, report);
  while (comparers.size() < job.workers) comparers.emplace_back(job.servers, job.patience);

  Chunks chunks{pairs};
  std::mutex mutex;
  const auto compare = [&](Comparer& comparer, const Chunks::Chunk& chunk) {
    TableReport& table = report.tables.at(chunk.table->name(replica));
    const auto note = [&](bool is_settled) {
      return [&, is_settled](const Rows& rows) {
        const std::lock_guard lock{mutex};
        table.add(*chunk.table, rows, is_settled, job.most_listed);
      };
    };
    try {
      const std::uint64_t rows = comparer.compare(*chunk.table, chunk.conditions, {note(true), note(false)});
      counters.rows += rows;
      const std::lock_guard lock{mutex};
      table.rows += rows;
    } catch (const typeconv::Refusal& refusal) {
      const std::lock_guard lock{mutex};
      table.problem = refusal.what();
    }
  };
  const auto work = [&](Comparer& comparer) {
    try {
      while (const std::optional<Chunks::Chunk> chunk = chunks.next(comparer.server(source)))
        compare(comparer, *chunk);
    } catch (...) {
      chunks.abandon();
      throw;
    }
  };
  std::vector<std::future<void>> workers;
  workers.reserve(comparers.size());
  for (Comparer& comparer : comparers)
    workers.push_back(std::async(std::launch::async, work, std::ref(comparer)));
  for (std::future<void>& worker : workers) worker.get();
  if (std::ranges::any_of(comparers, &Comparer::has_met_idle_replica))
    warn(
        "the replica lacks some of the source's transactions, and nothing is applying them: that may be why "
        "rows differ");
  return report;
}

}  // namespace rowcast::verify
