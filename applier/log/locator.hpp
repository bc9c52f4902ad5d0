#pragma once

#include "log/continuity.hpp"
#include "log/stream.hpp"

namespace rowcast::log {

// An event that may belong to a transaction, with its place in the source's log.
struct LocatedEvent : Event {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
};

// Checks each event's checksum, and works out where in the source's log it stands. It uses up the events that
// describe the log itself, and tells the continuity of each jump.
//
// A relay log has a format description, a history and a closing rotate of its own. Between them stand the
// source's events, with the source's positions. The source's file is named by a rotate, at each connection
// and each new file; a relay log that was opened for size alone does not name it.
class Locator {
 public:
  Locator(const Stream& stream, Continuity& continuity) : stream_{stream}, continuity_{continuity} {}

  void suggest_name(std::string relay, std::string source) {
    suggested_ = {std::move(relay), std::move(source)};
  }
  void start_file(bool after_partial_transaction);
  // Returns false for an event that it has used up. Inside a transaction the continuity hears nothing until
  // `settle`. Throws Damage and Error.
  bool locate(Bytes raw, bool in_transaction, LocatedEvent& event);
  // Reports what was held back, now that the input is between transactions at this offset.
  void settle(std::uint64_t offset);

  [[nodiscard]] const std::shared_ptr<const SourceFile>& file() const { return file_; }
  [[nodiscard]] const Format& format() const { return format_; }
  [[nodiscard]] bool in_relay_log() const { return relay_; }
  // Whether this relay log is the very next after one that ended in order.
  [[nodiscard]] bool relay_follows_on() const { return relay_follows_on_; }

 private:
  void read_own_format(const Event& event);
  void read_source_format(const Event& event);
  void read_rotate(LocatedEvent& event);
  void close_source_file(LocatedEvent& rotate, const std::string& name);
  void read_history_event(LocatedEvent& event);
  void enter(std::string name);
  void pass(LocatedEvent& event, bool closes);
  void place(LocatedEvent& event);

  const Stream& stream_;
  Continuity& continuity_;
  Format own_format_;
  Format format_;
  std::shared_ptr<const SourceFile> file_;
  std::uint64_t offset_ = 0;
  std::uint64_t events_in_file_ = 0;
  bool relay_ = false;
  bool in_transaction_ = false;
  bool unsettled_ = false;
  bool after_partial_ = false;
  Continuity::Before before_ = Continuity::Before::unknown;
  std::pair<std::string, std::string> suggested_;
  std::string announced_name_;  // by the source's last rotate in a relay log
  bool relay_closed_ = false;   // the relay log before this one ended in order
  bool relay_follows_on_ = false;
  bool at_head_ = false;  // nothing has followed the source's format description
  std::string relay_name_;
};

}  // namespace rowcast::log
