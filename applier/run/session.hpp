#pragma once

#include "replica/lease.hpp"
#include "run/job.hpp"
#include "run/summary.hpp"

namespace rowcast::run {

// A connection to the replica, while this process has the job's channel.
struct Session {
  client::Connection& control;
  const replica::Holder& holder;
  const replica::Lease& lease;
};

// Does the work, and after a fault that may pass does it again in a new session. So the work must start from
// what the replica holds. A signal ends the waiting, and nothing is thrown for it.
void with_session(const Job& job, Summary& summary, const std::function<void(const Session&)>& work);

// Whether with_session would try again.
[[nodiscard]] bool may_pass(const Error& error, const Job& job);

}  // namespace rowcast::run
