#pragma once

#include "run/job.hpp"
#include "run/summary.hpp"

// Takes over from a replica's own SQL thread, and hands back. Every step leaves a state that the same command
// goes on from, and in which the SQL thread cannot apply anything a second time.
namespace rowcast::catch_up {

struct Terms {
  std::optional<std::string> channel;  // the native one
  bool unlogged = false;
  bool allows_downstream = false;
  bool lifts_read_only = false;
  bool only_releases = false;
};

// The job has no logs, range, filter or channel of its own.
void catch_up(run::Job job, const Terms& terms, run::Summary& summary);

}  // namespace rowcast::catch_up
