#include "replica/lease.hpp"

#include <unistd.h>

#include <array>
#include <random>
#include <utility>

#include "base/interrupt.hpp"
#include "base/terminal.hpp"
#include "replica/errors.hpp"

namespace rowcast::replica {
namespace {

// A killed process's session ends a moment after the process.
constexpr int wait_seconds = 3;
constexpr int silence_seconds = 10;
constexpr std::chrono::milliseconds beat{500};

std::string session_lock(std::size_t number, const std::string& channel) {
  return lock_name(fmt::format(" {}", number), channel);
}

// It may have ended by itself, or be another account's; either way its lock tells when it is gone.
void end_session(client::Connection& control, const std::string& id) {
  try {
    control.execute("KILL " + id);
  } catch (const client::ServerError& error) {
    if (error.is_disconnect()) throw;
  }
}

}  // namespace

Holder::Holder() {
  std::random_device entropy;
  token = fmt::format("{:08x}{:08x}{:08x}{:08x}", entropy(), entropy(), entropy(), entropy());
  std::array<char, 128> host{};
  gethostname(host.data(), host.size() - 1);
  name = fmt::format("process {} on {}", getpid(), host.data());
}

std::string lock_name(std::string_view purpose, const std::string& channel) {
  return schema::quote_text(fmt::format("rowcast{}:{}", purpose, channel));
}

Lease::Lease(client::Connection& control, std::string channel, Holder& holder, std::function<bool()> is_idle)
    : endpoint_{control.endpoint()}, channel_{std::move(channel)}, is_idle_{std::move(is_idle)} {
  open_session();
  take(control, holder);
  evict(control);
  enlist(control, 0);
  thread_ = std::jthread{[this](const std::stop_token& stop) { keep_alive(stop); }};
}

void Lease::open_session() {
  session_ = std::make_unique<client::Connection>(endpoint_, std::chrono::seconds{silence_seconds});
  session_->execute(fmt::format("SET wait_timeout = {}", silence_seconds));
}

void Lease::take(client::Connection& control, Holder& holder) {
  while (session_->value(fmt::format("SELECT GET_LOCK({}, {})", lock_name("", channel_), wait_seconds)) !=
         "1") {
    const std::optional<std::string> other = read_lease(control, channel_).session;
    if (!other) continue;
    // After a broken link, the server can go on believing in this process's earlier session.
    if (other != holder.session ||
        control.value(fmt::format("SELECT IS_USED_LOCK('{}')", holder.token)) != other) {
      throw LeaseLost{
          fmt::format("another rowcast is applying channel '{}' to this replica, on connection {}", channel_,
                      *other),
          "let it finish, end it, or wait for it with --standby; a second source needs its own --channel"};
    }
    end_session(control, std::exchange(holder.session, {}));
  }
  session_->execute(fmt::format("DO GET_LOCK('{}', 0)", holder.token));
  holder.session = std::to_string(session_->id());
}

void Lease::evict(client::Connection& control) const {
  std::vector<std::string> questions;
  for (std::size_t number = 0; number < most_sessions; ++number)
    questions.push_back(fmt::format("IS_USED_LOCK({})", session_lock(number, channel_)));
  const schema::ResultRow users = control.query(fmt::format("SELECT {}", fmt::join(questions, ","))).at(0);
  for (const std::optional<std::string>& user : users) {
    if (user) end_session(control, *user);
  }
  for (std::size_t number = 0; number < users.size(); ++number) {
    const std::string wait =
        fmt::format("SELECT GET_LOCK({0}, 2) AND RELEASE_LOCK({0})", session_lock(number, channel_));
    for (bool told = false; users[number] && session_->value(wait) != "1"; told = true) {
      if (interrupted()) throw Failure{"interrupted while an earlier run's session was still there"};
      if (!told)
        warn(fmt::format("waiting for connection {} of an earlier run to end", users[number].value_or("")));
    }
  }
}

void Lease::enlist(client::Connection& session, std::size_t number) const {
  if (session.value(fmt::format("SELECT GET_LOCK({}, {})", session_lock(number, channel_), wait_seconds)) !=
      "1")
    throw LeaseLost{fmt::format("another process has taken over channel '{}'", channel_)};
}

// To lose the lock is safe: whoever takes it ends this process's sessions, and changes the token.
void Lease::keep_alive(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any stopped;
  bool shows_idle = false;
  bool holds = true;
  while (!stopped.wait_for(lock, stop, beat, [&] { return stop.stop_requested(); })) {
    try {
      if (!session_) open_session();
      holds = holds || session_->value(fmt::format("SELECT GET_LOCK({}, 0)", lock_name("", channel_))) == "1";
      const bool is_idle = holds && is_idle_();
      const std::string idle_lock = lock_name(" idle", channel_);
      session_->execute(is_idle == shows_idle ? "DO 0"
                        : is_idle             ? fmt::format("DO GET_LOCK({}, 0)", idle_lock)
                                              : fmt::format("DO RELEASE_LOCK({})", idle_lock));
      shows_idle = is_idle;
    } catch (const Failure&) {
      session_.reset();
      holds = shows_idle = false;
    }
  }
}

LeaseState read_lease(client::Connection& replica, const std::string& channel) {
  const schema::ResultRow row = replica
                                    .query(fmt::format("SELECT IS_USED_LOCK({}), IS_USED_LOCK({})",
                                                       lock_name("", channel), lock_name(" idle", channel)))
                                    .at(0);
  return {row.at(0), row.at(1).has_value()};
}

}  // namespace rowcast::replica
