#include "catch_up/catch_up.hpp"

#include <algorithm>

#include "base/interrupt.hpp"
#include "base/terminal.hpp"
#include "base/words.hpp"
#include "catch_up/channel_control.hpp"
#include "catch_up/gtid_recorder.hpp"
#include "catch_up/guard.hpp"
#include "log/live_log.hpp"
#include "replica/encoding.hpp"
#include "replica/errors.hpp"
#include "run/apply.hpp"

namespace rowcast::catch_up {
namespace {

using replica::NativeChannel;

std::string own_channel_for(const std::string& native) {
  constexpr std::size_t most_bytes = 32;
  return "catch-up" +
         (native.empty()
              ? ""
              : " " + (native.size() > most_bytes ? replica::digest(native).substr(0, most_bytes) : native));
}

// One session's attempt at all the steps.
class Takeover {
 public:
  Takeover(const run::Job& job, const Terms& terms, const run::Session& session, run::Summary& summary)
      : job_{job},
        terms_{terms},
        session_{session},
        control_{session.control},
        channel_{control_, terms.channel},
        is_mariadb_{control_.version().is_mariadb()},
        summary_{summary} {}

  void run() {
    const std::optional<Guard> found = Guard::of_delay(channel_.status().number("SQL_Delay"));
    if (terms_.only_releases && !found) return channel_.start("");
    take(found);
    try {
      open_checkpoint();
      if (!terms_.only_releases) apply_all();
    } catch (const Error& error) {
      if (run::may_pass(error, job_) || dynamic_cast<const replica::LeaseLost*>(&error) != nullptr) throw;
      // The native applier may store wrongly what rowcast has stopped at.
      const bool is_stop = dynamic_cast<const Stop*>(&error) != nullptr;
      hand_back_after_error(dynamic_cast<const LeftToNative*>(&error) != nullptr ||
                            (!is_stop && guard_.was_applying));
      throw;
    }
    try {
      hand_back(true);
    } catch (const Error& error) {
      if (!run::may_pass(error, job_)) restore_read_only();
      throw;
    }
  }

 private:
  void take(const std::optional<Guard>& found) {
    const NativeChannel status = channel_.status();
    guard_ = found.value_or(
        Guard{status.number("SQL_Delay"), false, is_unlogged(), status.is_fetching(), status.is_applying()});
    const bool is_read_only = !is_mariadb_ && control_.value("SELECT @@super_read_only") == "1";
    if (is_read_only && !guard_.lifts_read_only && !terms_.lifts_read_only)
      throw Failure{"the replica has super_read_only on",
                    "add --lift-read-only: it is then off for the run, while read_only stays on"};
    guard_.lifts_read_only |= is_read_only;
    if (!terms_.only_releases) require_fit(status, found.has_value());

    channel_.stop("SQL_THREAD");
    if (guard_.to_delay() != status.number("SQL_Delay")) {
      try {
        if (is_mariadb_ && !terms_.only_releases) require_source_has_backlog();
        channel_.set_delay(guard_.to_delay());
      } catch (const Error&) {
        if (!found) restart_threads(guard_.was_applying);
        throw;
      }
    }
    if (is_read_only) control_.execute("SET GLOBAL super_read_only = OFF");
    inform(fmt::format("took over from the SQL thread of channel '{}'", channel_.name()));
  }

  // Where the native applier would log nothing either, there is no need to. MySQL 5.7 cannot add to its GTIDs
  // but by committing them.
  bool is_unlogged() {
    const bool can_skip_log = is_mariadb_ || !channel_.has_gtids() || control_.version().is_mysql_from(80000);
    if (terms_.unlogged && !can_skip_log)
      throw Failure{"MySQL 5.7 cannot take GTIDs without logging them", "leave out --unlogged"};
    const std::string role = control_.version().is_mysql_from(80026) ? "replica" : "slave";
    return can_skip_log && (terms_.unlogged || control_.value(fmt::format(
                                                   "SELECT @@log_bin AND @@log_{}_updates", role)) == "0");
  }

  void require_fit(const NativeChannel& status, bool is_resumed) {
    if (guard_.unlogged != is_unlogged()) {
      throw Failure{
          fmt::format("an interrupted catch-up was run {} --unlogged", guard_.unlogged ? "with" : "without"),
          "go on in the same way, or first finish it with --release"};
    }
    if (guard_.own_delay > Guard::most_own_delay || (guard_.own_delay > 0 && job_.input.follow))
      throw Failure{fmt::format("the channel is delayed by {} seconds on purpose", guard_.own_delay),
                    "leave out --follow, or remove the delay"};
    if (!is_resumed && replica::read_stored(control_, job_.channel).progress) {
      throw Failure{
          "the channel was taken back by hand from an interrupted catch-up, so rows may have been applied "
          "twice",
          fmt::format("look with rowcast verify; then, unlogged, delete channel '{}' from rowcast.checkpoint "
                      "and rowcast.state",
                      job_.channel)};
    }
    if (guard_.own_delay > 0 && !channel_.has_gtids() && !job_.input.source)
      throw Failure{"without GTIDs, a hand-back drops the relay logs, and a delayed channel still needs them",
                    "add --source"};
    // After a crash, only the replica's log tells whether a batch has committed.
    if (is_mariadb_ && !guard_.unlogged) {
      client::Record log = control_.records("SHOW MASTER STATUS").at(0);
      if (!(log["Binlog_Do_DB"] + log["Binlog_Ignore_DB"]).empty())
        throw Failure{"the replica filters its binary log by database", "add --unlogged"};
    }
    require_consent();
    if (job_.input.source) return require_same_source(status);
    if (is_mariadb_)
      throw Failure{"MariaDB drops its relay logs when its channel is changed",
                    "add --source, with the channel's source"};
    std::ignore = channel_.relay_logs();
  }

  void require_consent() {
    if (!terms_.unlogged && (guard_.unlogged || terms_.allows_downstream)) return;
    const std::vector<std::string> readers = log_readers(control_);
    if (readers.empty()) return;
    const std::string who =
        fmt::format("the replica's binary log is being read by {}", fmt::join(readers, ", "));
    if (terms_.unlogged) throw Failure{who + ", which would silently miss every row", "leave out --unlogged"};
    throw Failure{
        who +
            ". Rows reach it in merged transactions, each ahead of most of its GTIDs: a replica that is "
            "pointed at another source before the hand-back can apply rows twice",
        "add --allow-downstream, and move no such replica until catch-up has ended"};
  }

  void require_same_source(const NativeChannel& status) {
    const std::string id = client::Connection{job_.input.source.value()}.value("SELECT @@server_id");
    if (status.number("Source_Server_Id") != 0 && status["Source_Server_Id"] != id) {
      throw Failure{
          fmt::format("--source has the server id {}, and the channel's source {}", id,
                      status["Source_Server_Id"]),
          fmt::format("give the channel's source, {}:{}", status["Source_Host"], status["Source_Port"])};
    }
    if (!(status["Replicate_Do_Domain_Ids"] + status["Replicate_Ignore_Domain_Ids"]).empty())
      throw Failure{"the channel filters by GTID domain, which catch-up does not"};
    const std::vector<NativeChannel> all = replica::read_native_channels(control_);
    if (is_mariadb_ && std::ranges::any_of(all, [&](const NativeChannel& other) {
          return other.name() != channel_.name() && (other.is_applying() || other.is_fetching());
        })) {
      throw Failure{"MariaDB takes a new GTID position only while all its channels are stopped",
                    "stop the others first"};
    }
  }

  // The reader stops at a gap, which must happen while the relay logs are still there.
  void require_source_has_backlog() {
    const run::Job pass = plan_pass(false);
    log::Reader reader{
        {.input = pass.input, .range = pass.range, .is_skipped = [](const log::Place&) { return true; }}};
    log::Transaction transaction;
    Arena arena;
    reader.next(transaction, arena, std::chrono::seconds{30});
  }

  void open_checkpoint() {
    // Without GTIDs nothing can be errant, and the position is logged with the rows, for replicas further
    // down too.
    const bool marks_by_gtids = channel_.has_gtids() && !guard_.unlogged;
    lanes_ = control_.endpoint();
    lanes_.unlogged = guard_.unlogged;
    if (guard_.unlogged || marks_by_gtids) {
      control_.execute("SET sql_log_bin = 0");
    } else {
      replica::create_own_database(control_);
    }
    checkpoint_.emplace(control_, job_.channel, session_.holder);
    client::Endpoint unlogged = lanes_;
    unlogged.unlogged = true;
    const schema::Flavor flavor = control_.version().flavor;
    recorder_ = marks_by_gtids
                    ? std::make_unique<GtidRecorder>(*checkpoint_, flavor, unlogged, lanes_, session_.lease)
                    : std::make_unique<RowRecorder>(
                          *checkpoint_, channel_.has_gtids() ? std::optional{flavor} : std::nullopt);
  }

  // A stored position outranks the start that is given here.
  run::Job plan_pass(bool follow) {
    const NativeChannel status = channel_.status();
    const log::GtidSet executed = channel_.executed_gtids();
    run::Job pass = job_;
    pass.input.follow = follow;
    pass.filter = status.filter();
    if (!pass.input.source) pass.input.paths = channel_.relay_logs();
    if (const replica::Stored stored = replica::read_stored(control_, job_.channel);
        stored.intent && !stored.progress) {
      // The statement's GTID may be executed, but the source's definitions must still follow it.
      pass.range.start_position = stored.intent->place.substr(0, stored.intent->place.find(" ("));
    } else if (channel_.goes_by_gtids()) {
      pass.range.start_gtids = to_string(executed);
    } else if (const std::string file = status["Relay_Source_Log_File"]; !file.empty()) {
      const std::uint64_t offset = status.number("Exec_Source_Log_Pos");
      pass.range.start_position =
          fmt::format("{}:{}", file, std::max<std::uint64_t>(offset, log::log_magic.size()));
      // At the very start of a source's log, the SQL thread may still be in a relay log of the one before.
      if (offset > log::log_magic.size()) pass.input.first_source_log = file;
    }
    if (guard_.own_delay > 0)
      pass.range.stop_datetime = utc_text(std::time(nullptr) - static_cast<std::time_t>(guard_.own_delay));

    // The IO thread leaves these out, but the source's own log has them.
    const std::string ids =
        control_.value("SELECT @@server_id") + "," + status["Replicate_Ignore_Server_Ids"];
    std::set<std::uint32_t> ignored;
    for (const std::string_view id : pass.input.source ? split(ids, ',') : std::vector<std::string_view>{})
      ignored.insert(parse_number<std::uint32_t>(id).value_or(0));
    pass.is_done = [executed = is_mariadb_ ? log::GtidSet{} : executed, ignored](const log::Place& place) {
      return executed.contains(place.gtid) || (place.origin_id != 0 && ignored.contains(place.origin_id));
    };
    return pass;
  }

  void apply_pass(bool follow) {
    run::apply_once(plan_pass(follow), session_, lanes_, *recorder_, {}, summary_);
  }

  // The last pass is over relay logs that no longer grow, so that the server may then drop them.
  void apply_all() {
    if (!is_mariadb_ && guard_.was_fetching) channel_.start("IO_THREAD");
    apply_pass(job_.input.follow);
    if (interrupted() && job_.input.follow && !channel_.has_gtids()) {
      inform("applying what has been fetched, before the hand-back");
      catch_interrupts();
    }
    if (interrupted() || is_mariadb_ || guard_.own_delay > 0) return;
    channel_.stop("IO_THREAD");
    if (!has_applied_relay_logs(summary_.progress.value_or(log::Progress{}))) apply_pass(false);
    has_applied_all_ = !interrupted();
  }

  bool has_applied_relay_logs(const log::Progress& progress) {
    const NativeChannel status = channel_.status();
    if (status.is_fetching() || !progress.file()) return false;
    const auto fetched =
        std::pair{log::log_number(status["Source_Log_File"]), status.number("Read_Source_Log_Pos")};
    return has_applied_all_ ||
           std::pair{log::log_number(progress.file()->name), progress.offset()} >= fetched;
  }

  bool source_has(const log::Progress& progress) {
    if (!job_.input.source) return false;
    client::Connection source{*job_.input.source};
    return std::ranges::count(log::list_source_logs(source), progress.file()->name, &log::ListedLog::name) >
           0;
  }

  // With GTIDs the SQL thread passes over what is done, so moving the channel on only saves it the time.
  void move_channel(const log::Progress& progress) {
    if (channel_.has_gtids() && (guard_.unlogged || is_mariadb_)) channel_.add_executed(progress.gtids());
    if (!progress.file() || channel_.goes_by_gtids()) return;
    if (log::log_number(progress.file()->name) &&
        (is_mariadb_ || has_applied_relay_logs(progress) || source_has(progress)))
      return channel_.move_to(progress);
    if (!channel_.has_gtids()) {
      throw Failure{
          "without GTIDs, a hand-back drops the relay logs, and some of them are not applied yet",
          "run catch-up again; or --release with --source, which shows that the source still has them"};
    }
  }

  void hand_back(bool starts_applying) {
    const replica::Stored stored = replica::read_stored(control_, job_.channel);
    if (stored.intent) {
      throw Failure{fmt::format("the transaction at {} may be half done", stored.intent->place),
                    "run catch-up again, without --release"};
    }
    channel_.stop("SQL_THREAD");
    if (stored.progress) move_channel(*stored.progress);
    recorder_.reset();
    checkpoint_.value().remove(control_);
    restore_read_only();
    // Once the guard is gone, nothing says that the IO thread was running.
    if (guard_.was_fetching && !is_mariadb_) channel_.resume_fetching();
    channel_.set_delay(guard_.own_delay);
    restart_threads(starts_applying);
    inform(fmt::format("handed channel '{}' back, with its SQL thread {}", channel_.name(),
                       starts_applying ? "running" : "stopped"));
    if (terms_.unlogged && !log_readers(control_).empty())
      warn("something has begun to read the replica's binary log, which lacks the rows of this run");
  }

  void hand_back_after_error(bool starts_applying) {
    try {
      // A commit that failed may have been pending.
      recorder_.reset();
      open_checkpoint();
      hand_back(starts_applying);
    } catch (const Failure& failure) {
      say_with_advice("warning", fmt::format("the channel stays held by its delay: {}", failure.what()),
                      "run catch-up again, or hand the channel back with --release");
      restore_read_only();
    }
  }

  void restore_read_only() {
    if (guard_.lifts_read_only) control_.execute("SET GLOBAL super_read_only = ON");
  }

  void restart_threads(bool applies) {
    if (guard_.was_fetching || (is_mariadb_ && applies)) channel_.start("IO_THREAD");
    if (applies) channel_.start("SQL_THREAD");
  }

  const run::Job& job_;
  const Terms& terms_;
  const run::Session& session_;
  client::Connection& control_;
  ChannelControl channel_;
  bool is_mariadb_;
  run::Summary& summary_;
  Guard guard_;
  client::Endpoint lanes_;
  std::optional<replica::Checkpoint> checkpoint_;
  std::unique_ptr<replica::Recorder> recorder_;
  bool has_applied_all_ = false;
};

}  // namespace

void catch_up(run::Job job, const Terms& terms, run::Summary& summary) {
  const client::Endpoint& endpoint = job.replica.value();
  if (endpoint.addresses.size() > 1) throw Failure{"catch-up takes one replica, and the URL lists several"};
  {
    client::Connection replica{endpoint};
    job.channel = own_channel_for(ChannelControl{replica, terms.channel}.name());
  }
  bool has_ended = false;
  run::with_session(job, summary, [&](const run::Session& session) {
    Takeover{job, terms, session, summary}.run();
    has_ended = true;
  });
  if (!has_ended)
    throw Failure{"interrupted, and the channel may still be held", "run catch-up again, or with --release"};
}

}  // namespace rowcast::catch_up
