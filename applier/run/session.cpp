#include "run/session.hpp"

#include <algorithm>
#include <utility>

#include "base/interrupt.hpp"
#include "base/terminal.hpp"
#include "replica/errors.hpp"

namespace rowcast::run {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto first_pause = 50ms;
constexpr auto longest_pause = 2s;
constexpr auto usual_retry_time = 60s;
constexpr auto reminder_pause = 60s;

// What the run would wait for after this error; empty if nothing would help.
std::string remedy_for(const Error& error, const Job& job) {
  if (dynamic_cast<const replica::LeaseLost*>(&error) != nullptr)
    return job.standby ? "the channel, as a standby" : "";
  if (dynamic_cast<const replica::DefinitionChanged*>(&error) != nullptr) return "the new definitions";
  const auto* from_server = dynamic_cast<const client::ServerError*>(&error);
  if (from_server == nullptr) return {};
  if (replica::is_unwritable(*from_server)) return "the replica to take writes";
  if (replica::is_lock_conflict(*from_server)) return "a lock";
  // A member that is leaving its group fails a commit as it does one that is too large.
  const bool may_have_left =
      from_server->code() == replica::code::group_refused_commit && job.replica.value().addresses.size() > 1;
  return from_server->is_disconnect() || may_have_left ? "a connection" : "";
}

// A run of faults with no progress between them.
class Outage {
 public:
  Outage(const Job& job, Summary& summary) : job_{job}, summary_{summary} {}

  // Returns false if it is time to give up.
  bool wait_after(const Failure& failure, const std::string& remedy) {
    const Clock::time_point now = Clock::now();
    if (std::exchange(transactions_, summary_.tally.transactions) != summary_.tally.transactions ||
        std::exchange(remedy_, remedy) != remedy || now - last_fault_ > usual_retry_time) {
      since_ = next_reminder_ = now;
      pause_ = first_pause;
    }
    last_fault_ = now;
    // A server that is there and says "not now" is waited for without end, and one that is gone is not.
    const bool is_bounded =
        !job_.input.follow && !job_.standby && (remedy == "a connection" || remedy == "the new definitions");
    if ((job_.retry_time || is_bounded) && now - since_ >= job_.retry_time.value_or(usual_retry_time))
      return false;
    if (now >= next_reminder_) {
      say_with_advice("warning", fmt::format("{}; waiting for {}", failure.what(), remedy),
                      remedy == "the replica to take writes" ? failure.advice() : "");
      next_reminder_ = now + reminder_pause;
    }
    summary_.gauges.update([&](Reading& reading) {
      reading.waiting_for = remedy;
      reading.has_read_all = false;
      ++reading.reconnections;
    });
    pause_for(pause_);
    pause_ = std::min<Clock::duration>(2 * pause_, longest_pause);
    return true;
  }

 private:
  const Job& job_;
  Summary& summary_;
  std::uint64_t transactions_ = 0;
  std::string remedy_;
  Clock::time_point since_;
  Clock::time_point last_fault_;
  Clock::time_point next_reminder_;
  Clock::duration pause_ = first_pause;
};

}  // namespace

bool may_pass(const Error& error, const Job& job) { return !remedy_for(error, job).empty(); }

void with_session(const Job& job, Summary& summary, const std::function<void(const Session&)>& work) {
  const client::Endpoint& endpoint = job.replica.value();
  const bool can_read_again = std::ranges::count(job.input.paths, "-") == 0;
  // A replica that cannot be reached at the start is more likely a mistake than an outage.
  std::unique_ptr<client::Connection> control = replica::connect_writable(endpoint);
  replica::Holder holder;
  Outage outage{job, summary};
  while (!interrupted()) {
    try {
      if (!control) control = replica::connect_writable(endpoint);
      const replica::Lease lease{*control, job.channel, holder,
                                 [&] { return summary.gauges.read().is_idle(); }};
      summary.gauges.update([](Reading& reading) {
        reading.waiting_for.clear();
        reading.batches_in_flight = 0;
      });
      return work({*control, holder, lease});
    } catch (const Failure& failure) {
      control.reset();
      const std::string remedy = remedy_for(failure, job);
      const bool has_read = summary.gauges.read().source_time != 0;
      if (remedy.empty() || (has_read && !can_read_again) || !outage.wait_after(failure, remedy)) throw;
    }
  }
}

}  // namespace rowcast::run
