#include "catch_up/gtid_recorder.hpp"

#include <algorithm>
#include <future>

#include "base/words.hpp"

namespace rowcast::catch_up {
namespace {

using plan::Batch;

// The text is three parts, a line each but the last: the GTID that marks the commit, all GTIDs, the position.
constexpr std::string_view pending_kind = "pending";
// Empty transactions are all commit, and commits that wait together share one sync.
constexpr std::size_t most_fillers = 32;
constexpr std::size_t gtids_per_query = 64;

}  // namespace

void RowRecorder::admit(const log::Transaction& transaction) const {
  const log::Place& place = transaction.place;
  // A prepared transaction that only rowcast knew of could not be committed after the hand-back.
  if (transaction.xa != log::XaStep::none) throw LeftToNative{place, "an XA transaction"};
  if (gtids_ && (place.gtid.empty() || place.gtid.flavor != gtids_))
    throw LeftToNative{place, "a transaction without a GTID"};
}

GtidRecorder::GtidRecorder(replica::Checkpoint& checkpoint, schema::Flavor flavor,
                           const client::Endpoint& control, client::Endpoint logged,
                           const replica::Lease& lease)
    : RowRecorder{checkpoint, flavor},
      unlogged_{control},
      logged_{std::move(logged)},
      is_mariadb_{unlogged_.version().is_mariadb()} {
  lease.enlist(unlogged_, replica::Lease::most_sessions - 1);
  recover();
}

void GtidRecorder::admit(const log::Transaction& transaction) const {
  RowRecorder::admit(transaction);
  // The statement and the rows commit apart, and there is one GTID for both.
  if (transaction.statement && !transaction.tables.empty())
    throw LeftToNative{transaction.place, "CREATE TABLE ... SELECT"};
}

void GtidRecorder::admit(const plan::ReplicaTable& table, const log::Place& place) const {
  if (!table.is_transactional)
    throw LeftToNative{
        place, "a change to the non-transactional table " + schema::quote_name(table.definition.name)};
}

// MariaDB keeps only the last GTID of a domain, and on MySQL one without rows may be executed already.
const log::Place* GtidRecorder::marker_of(const Batch& batch, Batch::Range range) const {
  for (std::size_t index = range.begin; index < range.end; ++index) {
    if (std::ranges::any_of(batch.bindings_of({index, index + 1}),
                            [](const plan::Binding* table) { return table != nullptr; }))
      return &batch.transactions[is_mariadb_ ? range.end - 1 : index].place;
  }
  return nullptr;
}

std::string GtidRecorder::preamble(const Batch& batch, Batch::Range range) const {
  const log::Place* marker = marker_of(batch, range);
  return marker != nullptr ? preamble(*marker) : is_mariadb_ ? "" : "SET gtid_next = AUTOMATIC";
}

std::string GtidRecorder::preamble(const log::Place& place) const {
  const log::Gtid& gtid = place.gtid;
  if (!is_mariadb_) return fmt::format("SET gtid_next = '{}'", to_string(gtid));
  return fmt::format("SET gtid_domain_id = {}, server_id = {}, gtid_seq_no = {}", gtid.domain, gtid.server_id,
                     gtid.number);
}

void GtidRecorder::commit(client::Connection& session, const Batch& batch, Batch::Range range,
                          const log::Progress& progress) {
  const log::Place* marker = marker_of(batch, range);
  log::GtidSet gtids;
  for (std::size_t index = range.begin; index < range.end; ++index)
    gtids.add(batch.transactions[index].place.gtid);

  // What else is stored may go ahead of the rows: with rows, it is only what was learnt of their tables.
  std::vector<plan::StateWrite> writes{batch.writes_of(range).begin(), batch.writes_of(range).end()};
  writes.push_back({std::string{pending_kind}, "",
                    fmt::format("{}\n{}\n{}", marker != nullptr ? to_string(marker->gtid) : "",
                                to_string(gtids), progress.serialize())});
  unlogged_.execute("BEGIN");
  checkpoint().store(unlogged_, writes);
  unlogged_.execute("COMMIT");

  session.execute("COMMIT");
  try {
    finish(gtids, progress, batch.source_time(range));
  } catch (const client::ServerError& error) {
    // The rows are in, so no lane may try them again. A new session recovers from what is pending.
    if (error.is_disconnect()) throw;
    throw client::ServerError{2013, error.what()};
  }
}

bool GtidRecorder::has_committed(const log::GtidSet& marker) {
  if (!is_mariadb_)
    return log::GtidSet::parse(unlogged_.value("SELECT @@global.gtid_executed")).contains(marker);
  // This lists the last GTID of each server in each domain.
  const std::string state = unlogged_.value("SELECT @@gtid_binlog_state");
  return marker.empty() || std::ranges::count(split(state, ','), to_string(marker)) > 0;
}

void GtidRecorder::recover() {
  const replica::Stored stored = replica::read_stored(unlogged_, checkpoint().channel());
  const auto pending = std::ranges::find(stored.state, pending_kind, &plan::StateWrite::kind);
  if (pending == stored.state.end()) return;
  const std::string text = pending->text.value_or("");
  const std::vector<std::string_view> lines = split(text, '\n');
  if (has_committed(log::GtidSet::parse(lines.at(0))))
    finish(log::GtidSet::parse(lines.at(1)), log::Progress::deserialize(lines.at(2).data()), 0);
}

void GtidRecorder::finish(const log::GtidSet& gtids, const log::Progress& progress,
                          std::uint32_t source_time) {
  // MariaDB logs no empty transaction, and its replicas do not miss a number.
  if (!is_mariadb_)
    commit_empty(log::GtidSet::parse(unlogged_.value("SELECT @@global.gtid_executed")).lacking(gtids));
  const plan::StateWrite done{std::string{pending_kind}};
  unlogged_.execute("BEGIN");
  checkpoint().advance(unlogged_, progress, source_time, {&done, 1});
  unlogged_.execute("COMMIT");
  checkpoint().committed();
}

void GtidRecorder::commit_empty(const log::GtidSet& gtids) {
  const std::vector<log::Gtid> all = gtids.members();
  const std::size_t count = std::min(most_fillers, (all.size() + gtids_per_query - 1) / gtids_per_query);
  fillers_.resize(std::max(fillers_.size(), count));
  std::atomic<std::size_t> next{0};
  const auto fill = [&](std::unique_ptr<client::Connection>& session) {
    if (!session) session = std::make_unique<client::Connection>(logged_);
    for (std::size_t start = 0; (start = next.fetch_add(gtids_per_query)) < all.size();) {
      std::string sql;
      for (std::size_t index = start; index < std::min(all.size(), start + gtids_per_query); ++index)
        sql += fmt::format("SET gtid_next = '{}'; COMMIT; ", to_string(all[index]));
      session->execute_all(sql + "SET gtid_next = AUTOMATIC");
    }
  };
  std::vector<std::future<void>> work;
  for (std::size_t index = 0; index < count; ++index)
    work.push_back(std::async(std::launch::async, fill, std::ref(fillers_[index])));
  for (std::future<void>& part : work) part.get();
}

}  // namespace rowcast::catch_up
