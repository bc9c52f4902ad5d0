#pragma once

#include "replica/native_channel.hpp"

namespace rowcast::catch_up {

// Starts, stops and changes one native channel, without ever dropping relay logs that may be needed.
class ChannelControl {
 public:
  // With no name, the replica must have just one channel. Throws Failure.
  ChannelControl(client::Connection& replica, const std::optional<std::string>& name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] replica::NativeChannel status();

  [[nodiscard]] bool has_gtids() const { return has_gtids_; }
  // Whether the channel asks its source for GTIDs, and not for a file and an offset.
  [[nodiscard]] bool goes_by_gtids();
  [[nodiscard]] log::GtidSet executed_gtids();
  // Whether its relay logs hold transactions that the replica lacks.
  [[nodiscard]] bool has_backlog();
  // From the one that the SQL thread is in. Throws Failure unless this process can read them.
  [[nodiscard]] std::vector<std::string> relay_logs();

  void start(std::string_view thread) { command("START", thread); }  // "SQL_THREAD", "IO_THREAD"
  void stop(std::string_view thread) { command("STOP", thread); }
  // The SQL thread must be stopped.
  void resume_fetching();
  void set_delay(std::uint64_t seconds);
  // Drops the relay logs: the IO thread fetches again from here.
  void move_to(const log::Progress& progress);
  void add_executed(const log::GtidSet& gtids);

 private:
  void command(std::string_view verb, std::string_view rest);
  void change(const std::string& options);
  void close_gaps();

  client::Connection& replica_;
  bool is_mariadb_;
  bool has_gtids_ = true;
  std::string name_;
};

// The servers and programs that are reading the replica's own binary log. Throws Failure if the account
// cannot tell.
[[nodiscard]] std::vector<std::string> log_readers(client::Connection& replica);

}  // namespace rowcast::catch_up
