#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

#include "client/connection.hpp"

namespace rowcast::replica {

// Who this process is to the replica, across its connections.
struct Holder {
  Holder();
  std::string token;    // what its commits are conditional on
  std::string name;     // for people: host and process id
  std::string session;  // the one that last held the channel's lock
};

// The sole right to a channel. It is a named lock, so it ends with its process at once. A thread keeps the
// lock's session alive; if the process is paused or cut off, the server ends that session after ten seconds.
class Lease {
 public:
  // Throws LeaseLost if another process has it. Else ends what sessions an earlier holder has left, so that
  // nothing of that one can commit afterwards, and enlists `control`.
  Lease(client::Connection& control, std::string channel, Holder& holder, std::function<bool()> is_idle);

  // Lets a later holder find a session that writes. `control` is number 0.
  void enlist(client::Connection& session, std::size_t number) const;

  static constexpr std::size_t most_sessions = 258;

 private:
  void take(client::Connection& control, Holder& holder);
  void evict(client::Connection& control) const;
  void open_session();
  void keep_alive(const std::stop_token& stop);

  client::Endpoint endpoint_;
  std::string channel_;
  std::function<bool()> is_idle_;
  std::unique_ptr<client::Connection> session_;
  std::jthread thread_;
};

struct LeaseState {
  std::optional<std::string> session;  // the holder's connection id
  bool is_idle = false;                // it has applied all that it could read
};

[[nodiscard]] LeaseState read_lease(client::Connection& replica, const std::string& channel);

// The name of one of a channel's locks, as an SQL string.
[[nodiscard]] std::string lock_name(std::string_view purpose, const std::string& channel);

}  // namespace rowcast::replica
