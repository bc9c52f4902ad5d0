#include "log/locator.hpp"

#include <utility>

#include "base/error.hpp"
#include "log/gtid_event.hpp"

namespace rowcast::log {
namespace {

using Before = Continuity::Before;

constexpr const char* unnamed_log = "unnamed-source-log";

}  // namespace

void Locator::start_file(bool after_partial_transaction) {
  after_partial_ = after_partial_transaction;
  const StreamFile& file = stream_.file();
  const auto previous = log_number(relay_name_);
  relay_follows_on_ = relay_closed_ && previous && log_number(file.name) == *previous + 1;
  if (!relay_follows_on_) announced_name_.clear();
  relay_closed_ = false;
  events_in_file_ = 0;
}

bool Locator::locate(Bytes raw, bool in_transaction, LocatedEvent& event) {
  event.read(raw);
  in_transaction_ = in_transaction;
  if (events_in_file_++ == 0) {
    read_own_format(event);
    return false;
  }
  if (events_in_file_ == 2 && !relay_) {
    // Before 5.5 only this rotate marks a relay log.
    relay_ = event.type == EventType::rotate && event.server_id != own_format_.server_id;
    if (!relay_) enter(stream_.file().name);
  }
  if (event.type == EventType::format_description) {
    read_source_format(event);
    return false;
  }
  if (event.type == EventType::rotate) {
    read_rotate(event);
    return false;
  }
  if (relay_ && event.type == EventType::stop) return false;
  if (format_.checksums) event.verify_checksum();

  switch (event.type) {
    case EventType::previous_gtids:
    case EventType::gtid_list: read_history_event(event); return false;
    case EventType::start_encryption:
      if (!event.has(Event::ignorable_flag) && !stream_.file().live) {
        throw Failure{fmt::format("{} is encrypted", stream_.file().path),
                      "read it through its server, with --source"};
      }
      [[fallthrough]];
    case EventType::stop:
    case EventType::binlog_checkpoint: pass(event, event.type == EventType::stop); [[fallthrough]];
    case EventType::heartbeat:
    case EventType::heartbeat_v2: return false;
    default: place(event); return true;
  }
}

void Locator::read_own_format(const Event& event) {
  if (event.type != EventType::format_description) {
    throw Damage{"the log does not start with a format description, as all have since MySQL 5.0"};
  }
  own_format_ = format_ = Format::parse(event);
  relay_ = own_format_.relay;
  if (relay_) {
    relay_name_ = stream_.file().name;
    return;
  }
  const StreamFile& file = stream_.file();
  offset_ = file.resume_offset != 0 ? file.resume_offset : log_magic.size() + event.size;
  // A live source may have nothing to send after it.
  if (file.resume_offset != 0) {
    ++events_in_file_;
    enter(file.name);
  }
}

void Locator::read_source_format(const Event& event) {
  if (!relay_) throw Damage{"a binary log has a second format description"};
  format_ = Format::parse(event);
  relay_name_ = stream_.file().name;
  // The checkpoint knows the name that a relay log leaves out.
  const SourceFile* const known = continuity_.progress().file().get();
  if (announced_name_.empty() && known != nullptr && known->relay == relay_name_ &&
      known->created == format_.created) {
    announced_name_ = known->name;
  }
  if (announced_name_.empty() && suggested_.first == relay_name_) announced_name_ = suggested_.second;
  const bool from_head = offset_ == log_magic.size();
  if (announced_name_.empty() && !from_head && !in_transaction_) offset_ = 0;
  at_head_ = from_head;
  if (from_head) offset_ += event.size;
  enter(announced_name_.empty() ? unnamed_log : announced_name_);
}

void Locator::enter(std::string name) {
  const StreamFile& input = stream_.file();
  before_ = Before::unknown;
  if (format_.first_after_start && !input.live && !input.after_torn_file && !after_partial_)
    before_ = Before::ended;
  if (input.live && !input.after_break) before_ = Before::vouched;
  file_ = std::make_shared<const SourceFile>(SourceFile{std::move(name), format_.version, format_.server_id,
                                                        std::max(format_.created, 1U),
                                                        relay_ ? relay_name_ : ""});
  if (!relay_) at_head_ = input.resume_offset == 0;
  unsettled_ = true;
  if (!in_transaction_ && offset_ != 0) settle(offset_);
}

void Locator::settle(std::uint64_t offset) {
  if (!std::exchange(unsettled_, false)) return;
  continuity_.arrive(file_, at_head_ ? log_magic.size() : offset, std::exchange(before_, Before::unknown));
}

void Locator::read_rotate(LocatedEvent& event) {
  const Rotation rotation = Rotation::parse(event);
  if (!relay_) {
    if (format_.checksums) event.verify_checksum();
    return pass(event, true);
  }
  if (event.has(Event::relay_flag) || event.server_id == own_format_.server_id) {
    relay_closed_ = true;
    return;
  }
  const bool same_file = file_ && (rotation.file == file_->name || !log_number(file_->name));
  if (event.server_id == 0 && same_file) {
    // The replica left events out. At the head of a log that is its history; elsewhere, with GTIDs, it may be
    // transactions that the replica has and this progress lacks.
    const bool harmless = at_head_ || !continuity_.progress().goes_by_gtids();
    if (harmless && !in_transaction_ && !unsettled_) continuity_.pass(rotation.offset);
    at_head_ = false;
    if (harmless) offset_ = rotation.offset;
    return;
  }
  const bool closes = event.end_position != 0 && !event.has(Event::artificial_flag);
  if (closes && rotation.file != announced_name_)
    close_source_file(event, neighbour_log(std::string{rotation.file}, -1));
  announced_name_ = rotation.file;
  offset_ = rotation.offset;
  at_head_ = false;
}

// MySQL writes this rotate at the head of the next relay log, so it may be all that the input has of that
// file.
void Locator::close_source_file(LocatedEvent& rotate, const std::string& name) {
  const std::shared_ptr<const SourceFile>& known = continuity_.progress().file();
  if (!file_ && known && known->name == name && known->server_id == rotate.server_id) {
    file_ = known;
    unsettled_ = true;
  }
  if (!file_) return;
  if (!log_number(file_->name)) {
    SourceFile named = *file_;
    named.name = name;
    file_ = std::make_shared<const SourceFile>(std::move(named));
    unsettled_ = true;
  }
  pass(rotate, true);
}

void Locator::read_history_event(LocatedEvent& event) {
  const GtidSet history = read_history(event);
  if (relay_ && (event.type == EventType::previous_gtids || event.has(Event::artificial_flag))) {
    return continuity_.learn_history(history, false);
  }
  if (!in_transaction_) continuity_.learn_history(history, at_head_);
  pass(event, false);
}

void Locator::pass(LocatedEvent& event, bool closes) {
  place(event);
  if (in_transaction_) return;
  settle(event.start);
  continuity_.pass(event.end, closes);
}

void Locator::place(LocatedEvent& event) {
  if (!file_) throw Damage{"a relay log has an event before the source's format description"};
  const std::uint64_t expected = offset_ + event.size;
  const std::uint64_t end = end_offset(event, offset_);
  if (end != expected && stream_.file().live)
    offset_ = end - event.size;  // the source leaves out annotations
  const bool jumped = end != offset_ + event.size;
  if (jumped && end < expected && relay_ && offset_ != 0 && !log_number(file_->name) && !in_transaction_) {
    throw Stop{fmt::format("gap in the log: {} does not follow on from the relay log before it",
                           stream_.file().path),
               "give every relay log, in order"};
  }
  event.start = end - event.size;
  event.end = offset_ = end;
  unsettled_ = unsettled_ || jumped;
  if (jumped) before_ = Before::unknown;
  at_head_ = false;
}

}  // namespace rowcast::log
