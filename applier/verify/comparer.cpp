// Each step looks only at what the one before found to differ: the servers' sums of the whole part, their
// sums of buckets, sums of the rows themselves, the rows, and those rows again once the replica has caught
// up.
#include "verify/comparer.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <future>
#include <set>

namespace rowcast::verify {
namespace {

constexpr std::size_t buckets = 1024;
constexpr std::size_t least_rows_for_buckets = 4096;
constexpr std::size_t partitions = std::size_t{1} << 16U;
constexpr std::size_t most_held_bytes = std::size_t{32} << 20U;
constexpr std::size_t keys_per_query = 256;
constexpr std::size_t most_lookups = 20000;  // past this a scan is quicker
constexpr int rounds = 3;
constexpr std::size_t most_locked_rows = 100;
constexpr std::chrono::seconds most_lock_time{1};

std::uint64_t hash_of(const Row& row, std::size_t columns) {
  std::size_t hash = 0;
  for (std::size_t index = 0; index < columns; ++index)
    boost::hash_combine(hash, std::hash<std::optional<std::string>>{}(row[index]));
  return hash;
}

std::size_t size_of(const Row& row) {
  constexpr std::size_t overhead_bytes = 256;
  std::size_t bytes = overhead_bytes;
  for (const std::optional<std::string>& value : row) bytes += 2 * sizeof value + (value ? value->size() : 0);
  return bytes;
}

void add_sorted(Row row, std::vector<Row>& rows) {
  const auto place = std::ranges::upper_bound(rows, row);
  rows.insert(place, std::move(row));
}

}  // namespace

Comparer::Comparer(const BySide<client::Endpoint>& endpoints, std::chrono::seconds patience)
    : patience_{patience} {
  for (const Side side : both_sides) {
    servers_[side] = std::make_unique<client::Connection>(endpoints[side]);
    servers_[side]->execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
  }
  // A lock is a last resort, and the application must not queue behind a wait for it.
  server(source).execute("SET innodb_lock_wait_timeout = 1");
}

void Comparer::on_both(const std::function<void(Side)>& work) {
  std::future<void> other = std::async(std::launch::async, work, source);
  work(replica);
  other.get();
}

void Comparer::scan(Side side, const std::string& condition, const std::function<void(Row)>& take) {
  server(side).stream(table_->select(side, condition),
                      [&](client::RowView row) { take(table_->read(side, row)); });
}

Row Comparer::identity_of(const Row& row) const {
  return {row.begin(), row.begin() + static_cast<std::ptrdiff_t>(table_->identifying_count())};
}

std::uint64_t Comparer::compare(const TablePair& table, const BySide<std::string>& conditions,
                                const Verdicts& verdicts) {
  table_ = &table;
  verdicts_ = &verdicts;
  conditions_ = conditions;
  if (table.checksum(source).empty()) return compare_rows(conditions);

  BySide<schema::ResultRow> sums;
  on_both([&](Side side) {
    sums[side] = server(side)
                     .query(fmt::format("SELECT COUNT(*), SUM({}) FROM {} WHERE {}", table.checksum(side),
                                        schema::quote_name(table.name(side)), conditions[side]))
                     .at(0);
  });
  const std::uint64_t rows = std::stoull(sums[source].at(0).value_or("0"));
  if (sums[source] == sums[replica]) return rows;
  BySide<std::string> narrowed = conditions;
  if (rows >= least_rows_for_buckets) narrow(narrowed);
  compare_rows(narrowed);
  return rows;
}

void Comparer::narrow(BySide<std::string>& conditions) {
  BySide<std::vector<schema::ResultRow>> sums;
  const auto bucket = [&](Side side) { return fmt::format("{} % {}", table_->key_checksum(side), buckets); };
  on_both([&](Side side) {
    sums[side].resize(buckets);
    for (schema::ResultRow& row : server(side).query(
             fmt::format("SELECT {}, COUNT(*), SUM({}) FROM {} WHERE {} GROUP BY 1", bucket(side),
                         table_->checksum(side), schema::quote_name(table_->name(side)), conditions[side]))) {
      const std::size_t index = std::stoul(row.at(0).value_or("0"));
      sums[side].at(index) = std::move(row);
    }
  });
  std::vector<std::size_t> differing{buckets};  // SQL has no empty list
  for (std::size_t index = 0; index < buckets; ++index) {
    if (sums[source][index] != sums[replica][index]) differing.push_back(index);
  }
  for (const Side side : both_sides)
    conditions[side] += fmt::format(" AND {} IN ({})", bucket(side), fmt::join(differing, ","));
}

// The first scan holds only sums, so memory does not grow with the table.
std::uint64_t Comparer::compare_rows(const BySide<std::string>& conditions) {
  struct Partition {
    std::uint64_t sum = 0;
    std::size_t bytes = 0;
  };
  const auto partition_of = [&](const Row& row) {
    return hash_of(row, table_->identifying_count()) % partitions;
  };
  BySide<std::vector<Partition>> sums;
  BySide<std::uint64_t> counts{};
  on_both([&](Side side) {
    sums[side].resize(partitions);
    scan(side, conditions[side], [&](const Row& row) {
      Partition& partition = sums[side][partition_of(row)];
      partition = {partition.sum + hash_of(row, row.size()), partition.bytes + size_of(row)};
      ++counts[side];
    });
  });

  for (std::size_t next = 0; next < partitions;) {
    std::vector<bool> wanted(partitions);
    std::size_t bytes = 0;
    for (; next < partitions && bytes < most_held_bytes; ++next) {
      wanted[next] = sums[source][next].sum != sums[replica][next].sum;
      if (wanted[next]) bytes += sums[source][next].bytes + sums[replica][next].bytes;
    }
    if (bytes == 0) break;
    Suspects suspects;
    std::mutex mutex;
    on_both([&](Side side) {
      scan(side, conditions[side], [&](Row row) {
        if (!wanted[partition_of(row)]) return;
        const std::lock_guard lock{mutex};
        Rows& rows = suspects[identity_of(row)];
        add_sorted(std::move(row), rows[side]);
      });
    });
    std::erase_if(suspects,
                  [](const auto& suspect) { return suspect.second[source] == suspect.second[replica]; });
    settle(std::move(suspects));
  }
  return counts[source];
}

Comparer::Suspects Comparer::read_again(Side side, const Suspects& suspects, std::string_view locking) {
  std::vector<std::string> keys;
  for (auto suspect = suspects.begin(); suspect != suspects.end() && suspects.size() <= most_lookups;
       ++suspect) {
    if (std::optional<std::string> key = table_->find(side, suspect->first)) keys.push_back(std::move(*key));
  }
  // Two conditions can find one row, as when its key differs between the sides only in letter case.
  Suspects found;
  const auto read = [&](const std::string& condition) {
    Suspects part;
    scan(side, condition + std::string{locking}, [&](Row row) {
      if (Row identity = identity_of(row); suspects.contains(identity))
        add_sorted(std::move(row), part[std::move(identity)][side]);
    });
    found.merge(part);
  };
  if (keys.size() < suspects.size()) read(conditions_[side]);
  for (std::size_t start = 0; keys.size() == suspects.size() && start < keys.size(); start += keys_per_query)
    read(fmt::format(
        "{}",
        fmt::join(std::span{keys}.subspan(start, std::min(keys_per_query, keys.size() - start)), " OR ")));
  return found;
}

// While the source's row is locked, a replica that has caught up must hold exactly that row.
std::optional<Rows> Comparer::read_under_lock(const Suspects& one) {
  const Row& identity = one.begin()->first;
  if (!table_->find(source, identity)) return std::nullopt;
  for (int round = 0; round < rounds; ++round) {
    if (await_replica(server(replica), read_moment(server(source)), patience_) != Arrival::arrived) break;
    std::optional<Rows> rows;
    server(source).execute("BEGIN");
    try {
      const std::vector<Row> held = read_again(source, one, " LOCK IN SHARE MODE")[identity][source];
      if (await_replica(server(replica), read_moment(server(source)), most_lock_time) == Arrival::arrived)
        rows = {held, read_again(replica, one)[identity][replica]};
    } catch (const client::ServerError& error) {
      if (error.is_disconnect()) throw;
    }
    server(source).execute("ROLLBACK");
    if (rows) return rows;
  }
  return std::nullopt;
}

// A row is right if the replica has what the source had just before or just after.
void Comparer::settle(Suspects suspects) {
  std::set<Row> changing;
  bool is_quiet = false;
  for (int round = 0; round < rounds && !suspects.empty() && !is_quiet; ++round) {
    const SourceMoment start = read_moment(server(source));
    Suspects before = read_again(source, suspects);
    const Arrival arrival = await_replica(server(replica), read_moment(server(source)), patience_);
    if (arrival == Arrival::late) {
      throw Failure{
          fmt::format("rows of {} differ, and the replica has not caught up with the source in {} s",
                      schema::quote_name(table_->name(replica)), patience_.count()),
          "let it catch up first, or give a longer --timeout"};
    }
    Suspects held = read_again(replica, suspects);
    is_quiet = arrival == Arrival::never || read_moment(server(source)) == start;
    Suspects after = is_quiet ? before : read_again(source, suspects);
    std::erase_if(suspects, [&](const auto& suspect) {
      const std::vector<Row>& rows = held[suspect.first][replica];
      return rows == before[suspect.first][source] || rows == after[suspect.first][source];
    });
    for (auto& [identity, rows] : suspects) {
      const Rows now{after[identity][source], held[identity][replica]};
      if (std::exchange(rows, now) != now || before[identity][source] != now[source])
        changing.insert(identity);
    }
    has_met_idle_replica_ |= arrival == Arrival::never && !suspects.empty() && !start.gtids.empty();
  }

  // A value that goes back and forth can look constant, so where they are few all rows get the sure test.
  for (const auto& [identity, rows] : suspects) {
    const bool is_changing = !is_quiet && changing.contains(identity);
    const bool locks = is_changing || (!is_quiet && suspects.size() <= most_locked_rows);
    const std::optional<Rows> sure = locks ? read_under_lock({{identity, rows}}) : std::nullopt;
    if (sure && (*sure)[source] == (*sure)[replica]) continue;
    (sure || !is_changing ? verdicts_->differs : verdicts_->is_unsettled)(sure.value_or(rows));
  }
}

}  // namespace rowcast::verify
