#include "log/continuity.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/terminal.hpp"
#include "log/event.hpp"

namespace rowcast::log {
namespace {

bool follows_on(const GtidSet& done, Gtid gtid) {
  --gtid.number;
  return gtid.empty() || done.contains(gtid);
}

}  // namespace

Continuity::Continuity(Progress start, Start kind, bool survey)
    : progress_{start}, start_{std::move(start)}, kind_{kind}, survey_{survey} {}

void Continuity::arrive(std::shared_ptr<const SourceFile> file, std::uint64_t offset, Before before) {
  const bool was_level = standing_ == Standing::level;
  file_ = std::move(file);
  arrival_ = offset;
  relation_ = (survey_ ? start_ : progress_).relate(*file_);
  standing_ = Standing::adrift;
  if (survey_) return;
  // Logs of one second that come without names look alike.
  if (was_level && offset == log_magic.size() && !log_number(file_->name)) relation_ = Relation::unrelated;

  // A source that sends a stretch again names its log first, so this is another log of that second.
  if (relation_ == Relation::same && !(log_number(file_->name) && log_number(progress_.file_->name)) &&
      file_->relay != progress_.file_->relay && offset < progress_.offset_) {
    relation_ = Relation::unrelated;
  }

  const bool has_identity = progress_.file_ && !starts_by_option();
  switch (relation_) {
    case Relation::same:
      if (has_identity && file_->created != progress_.file_->created) {
        stop_at_other_log("it was created at another time");
      }
      seal_due_ = offset < progress_.sealed_end_;
      if (offset < progress_.offset_) standing_ = Standing::behind;
      if (offset == progress_.offset_) catch_up(offset);
      break;
    case Relation::earlier:
      if (has_identity && file_->created > progress_.file_->created) {
        stop_at_other_log("it has a lower number, yet was created later");
      }
      standing_ = Standing::behind;
      break;
    case Relation::next:
      if (offset > log_magic.size()) break;
      if (progress_.closed_ || (was_level && before == Before::vouched)) {
        standing_ = Standing::follows;
      } else if (was_level && before == Before::ended) {
        standing_ = Standing::presumed;
      }
      break;
    case Relation::later:
    case Relation::unrelated: break;
  }
}

void Continuity::learn_history(const GtidSet& history, bool whole) {
  if (survey_) return progress_.gtids_.add(history);
  if (!whole) {
    partial_history_ = history;
    return;
  }
  if (standing_ == Standing::behind) {
    if (relation_ == Relation::same) adopt(history);
    return;
  }
  if (standing_ == Standing::level) return adopt(history);
  const bool needs_position =
      !progress_.goes_by_gtids() || (progress_.partial_ && relation_ == Relation::unrelated);
  if (standing_ == Standing::adrift && needs_position) stop_at_gap(arrival_);

  // A later log of the same server has the last GTID in its history, unless the numbers began again.
  GtidSet last = progress_.last_gtid_;
  if (!progress_.latest_.empty()) (last = {}).add(progress_.latest_);
  const bool later = relation_ == Relation::next || relation_ == Relation::later ||
                     (progress_.file_ && progress_.file_->server_id == file_->server_id &&
                      progress_.file_->created < file_->created && !log_number(file_->name));
  if (later && !history.contains(last) && (history.empty() || history.shares_source(last))) {
    stop_at_other_log(fmt::format("the GTIDs before it lack {}, which is done", to_string(last)));
  }

  if (standing_ != Standing::follows) require_history(history);
  if (standing_ == Standing::follows || standing_ == Standing::presumed ||
      (!progress_.file_ && kind_ == Start::replica)) {
    become_level(arrival_);
  } else {
    standing_ = Standing::bridged;
    progress_.mark_domains_ahead();
  }
  adopt(history);
}

void Continuity::require_history(const GtidSet& history) {
  const bool is_free =
      !progress_.file_ && kind_ == Start::replica && !progress_.gtids_.shares_source(history);
  const GtidSet missing = progress_.gtids_.lacking(history);
  if (is_free || missing.empty()) return;
  stop_at_gap(arrival_, (missing.domains().empty() ? "GTIDs " : "GTIDs up to ") + to_string(missing));
}

void Continuity::adopt(const GtidSet& history) {
  progress_.gtids_.add(history);
  // Behind the position, the GTIDs between here and there are still to come.
  progress_.partial_ = progress_.partial_ && is_behind() && !starts_by_option();
  std::erase_if(progress_.domains_ahead_, [&](std::uint32_t domain) {
    return history.contains(progress_.gtids_.domains().at(domain));
  });
}

void Continuity::pass(std::uint64_t end, bool closes) {
  if (survey_) return progress_.move_to(file_, end);
  if (is_behind() && relation_ == Relation::same) {
    if (end >= progress_.offset_) {
      catch_up(end);
    } else if (closes) {
      stop_at_other_log(fmt::format("it ends at offset {}", end));
    }
  }
  if (standing_ == Standing::follows || (standing_ == Standing::presumed && progress_.gtids_.empty()))
    become_level(end);
  if (standing_ != Standing::level) return;
  progress_.move_to(file_, end);
  progress_.closed_ = closes;
}

void Continuity::pass_tail(std::uint64_t end, Seal seal) {
  lost_tail_ = !survey_ && !is_behind();
  if (!is_behind()) return;
  if (relation_ == Relation::same && end == progress_.sealed_end_ && seal == progress_.seal_)
    seal_due_ = false;
  if (relation_ == Relation::same && end >= progress_.offset_) catch_up(end);
}

bool Continuity::is_done(const Gtid& gtid, std::uint64_t start) {
  if (survey_) {
    met_start_ = met_start_ || relation_ != Relation::unrelated;
    if (start_.file_ && !met_start_)
      throw Failure{fmt::format("--start-position {} is not in the log that {} belongs to", start_.position(),
                                file_->name)};
    return start_.gtids_.contains(gtid) || relation_ == Relation::earlier ||
           (relation_ == Relation::same && start < start_.offset_);
  }
  if (is_behind() && relation_ == Relation::same && start >= progress_.offset_) catch_up(start);
  if (is_behind()) {
    if (relation_ == Relation::earlier && !gtid.empty() && !starts_by_option() &&
        !progress_.gtids_.contains(gtid)) {
      stop_at_other_log(fmt::format("its GTID {} was never applied", to_string(gtid)));
    }
    return true;
  }
  // MariaDB gives an incident no GTID.
  if (gtid.empty() && passing_) return true;
  if (standing_ == Standing::follows) become_level(start);
  if (standing_ != Standing::level) connect(gtid, start);
  return is_covered(gtid);
}

bool Continuity::is_covered(const Gtid& gtid) const {
  if (gtid.is_mariadb() && std::ranges::count(progress_.domains_ahead_, gtid.domain) == 0) return false;
  return progress_.gtids_.contains(gtid);
}

// The last chance for a proof: a transaction starts.
void Continuity::connect(const Gtid& gtid, std::uint64_t start) {
  GtidSet seen = partial_history_.value_or(GtidSet{});
  seen.add(gtid);
  arrival_ = start;
  if (!progress_.file_ && kind_ == Start::replica && !progress_.gtids_.shares_source(seen)) {
    if (partial_history_) progress_.gtids_.add(*partial_history_);
    progress_.partial_ = !file_->relay.empty();
  } else if (gtid.empty()) {
    if (standing_ != Standing::presumed) stop_at_gap(start);
  } else if (standing_ != Standing::bridged) {
    require_predecessors(gtid);
    progress_.mark_domains_ahead();
  }
  become_level(start);
}

// Without the whole history, a GTID speaks only for its own server or domain: 0-1-5 follows on from 0-1-4
// even if 1-1-3 was lost between them. So every other sign of a gap counts.
void Continuity::require_predecessors(const Gtid& gtid) {
  const GtidSet& done = progress_.gtids_;
  if (standing_ == Standing::adrift && !progress_.goes_by_gtids()) stop_at_gap(arrival_);
  if (partial_history_) require_history(*partial_history_);
  if (!done.contains(gtid) && !follows_on(done, gtid)) {
    stop_at_gap(arrival_, fmt::format("the GTIDs just before {}", to_string(gtid)));
  }
  if (lost_tail_ && progress_.file_ && (relation_ != Relation::unrelated || !done.contains(gtid)))
    stop_at_gap(arrival_);
  if (!gtid.is_mariadb() || partial_history_) return;
  if (relation_ != Relation::unrelated) stop_at_gap(arrival_);
  if (done.domains().size() > 1)
    stop_at_gap(arrival_, "for all that this relay log shows, GTIDs of other domains");
}

void Continuity::finish(const Place& place, bool done) {
  passing_ = false;
  if (survey_ || !is_behind()) {
    const auto& domains = progress_.gtids_.domains();
    passing_ = !survey_ && done && place.gtid.is_mariadb() &&
               place.gtid.number < domains.at(place.gtid.domain).number;
    if (passing_) return progress_.move_to(place.file, place.end);
    if (survey_ || standing_ == Standing::level) progress_.advance(place);
    return;
  }
  if (!progress_.gtids_.contains(place.gtid)) progress_.gtids_.add(place.gtid);
  if (relation_ != Relation::same) return;
  if (seal_due_ && place.end >= progress_.sealed_end_) {
    if (place.end != progress_.sealed_end_ || place.seal != progress_.seal_) {
      stop_at_other_log(
          fmt::format("its transaction at offset {} is not the one that was applied", place.start));
    }
    seal_due_ = false;
  }
  if (place.end > progress_.offset_) {
    if (!starts_by_option()) stop_at_other_log("the position falls inside one of its transactions");
    throw Failure{
        fmt::format("the start position {} is inside the transaction at {}", progress_.position(),
                    to_string(place)),
        fmt::format("start at offset {} to include it, or at {} to leave it out", place.start, place.end)};
  }
  if (place.end < progress_.offset_) return;
  if (starts_by_option()) progress_.advance(place);
  catch_up(place.end);
}

void Continuity::end_input() {
  if (survey_ || !file_ || !progress_.file_) return;
  if (is_behind()) {
    warn(fmt::format("the input ends in {}, before the position {}: nothing in it is new", file_->name,
                     progress_.position()));
  } else if (standing_ == Standing::adrift && (!progress_.goes_by_gtids() || lost_tail_)) {
    stop_at_gap(arrival_);
  }
}

void Continuity::catch_up(std::uint64_t offset) {
  if (seal_due_) stop_at_other_log(fmt::format("no transaction ends at offset {}", progress_.sealed_end_));
  const bool closed = progress_.closed_ && offset == progress_.offset_;
  become_level(offset);
  progress_.closed_ = closed;
}

void Continuity::become_level(std::uint64_t offset) {
  standing_ = Standing::level;
  seal_due_ = lost_tail_ = false;
  partial_history_.reset();
  progress_.move_to(file_, offset);
}

bool Continuity::starts_by_option() const { return progress_.file_ && progress_.file_->created == 0; }

void Continuity::stop_at_gap(std::uint64_t offset, const std::string& missing) const {
  const std::string here = fmt::format("{}:{}", file_->name, offset);
  const std::string advice = fmt::format(
      "give every log {}, in order; if one was purged, the replica needs a fresh copy of the data",
      !progress_.file_ ? "that has them"
                       : fmt::format("from {} on", file_->relay.empty() || progress_.file_->relay.empty()
                                                       ? progress_.file_->name
                                                       : progress_.file_->relay));
  if (!missing.empty()) {
    throw Stop{fmt::format("gap in the log: {} are missing before {}{}", missing, here,
                           progress_.file_ ? "; the position is " + progress_.position() : ""),
               advice};
  }
  if (!progress_.file_) {
    throw Stop{
        fmt::format("the transaction at {} has no GTID, so GTIDs cannot tell whether it is done", here),
        "start with --start-position"};
  }
  if (!log_number(file_->name) || !log_number(progress_.file_->name)) {
    throw Stop{fmt::format("possible gap in the log: nothing shows that {} follows on from {}", here,
                           progress_.position()),
               progress_.file_->relay.empty()
                   ? "give the logs as files, under the names that the server gave them"
                   : fmt::format("go on with the relay logs from {}", progress_.file_->relay)};
  }
  if (relation_ == Relation::unrelated && !starts_by_option() && !lost_tail_) {
    throw Stop{
        fmt::format("{} of server {} is not part of the log that is done up to {} of server {}, and no "
                    "GTIDs connect them",
                    here, file_->server_id, progress_.position(), progress_.file_->server_id),
        "give the logs of the same source, or start a new --channel with --start-position"};
  }
  throw Stop{fmt::format("gap in the log: what lies between {}{} and {} is missing", progress_.position(),
                         progress_.closed_ ? " (the end of that file)" : "", here),
             advice};
}

void Continuity::stop_at_other_log(const std::string& sign) const {
  if (starts_by_option()) {
    throw Failure{
        fmt::format("the start position {} is not in {}: {}", progress_.position(), file_->name, sign)};
  }
  throw Stop{fmt::format("{} is not from the log that is done up to {}: {}", file_->name,
                         progress_.position(), sign),
             "if the source's log was reset, find where the replica stands in the new one, and start a new "
             "--channel there with --start-position or --start-gtids"};
}

}  // namespace rowcast::log
