#include "catch_up/catch_up.hpp"

#include "cli/access.hpp"
#include "cli/commands.hpp"
#include "cli/job_options.hpp"

namespace rowcast::cli {
namespace {

constexpr std::string_view catch_up_usage = R"(Usage: rowcast catch-up --replica URL [--source URL] [OPTIONS]

Takes over from a replica's own SQL thread, applies its relay logs, and hands back. If it is killed,
run it again: until then the SQL thread is held.

Example, on the replica's machine:
  rowcast catch-up --replica mysql://root@127.0.0.1 --slave-type-conversions ALL_NON_LOSSY)";

Syntax catch_up_syntax() {
  using enum Option::Takes;
  Syntax all{catch_up_usage, job_options()};
  all.groups.insert(
      all.groups.begin(),
      {"Options",
       {
           {"replica", one, "URL", "mysql://user[:password]@host[:port]"},
           {"source", one, "URL", "read the log from the channel's source; MariaDB needs this"},
           {"channel", one, "NAME", "the replica's channel, if it has several"},
           {"follow", nothing, "", "stay on until interrupted"},
           {"unlogged", nothing, "", "faster, but the rows do not reach the replica's binary log"},
           {"allow-downstream", nothing, "", "go ahead though other replicas read that log"},
           {"lift-read-only", nothing, "", "turn super_read_only off for the run"},
           {"release", nothing, "", "apply nothing more, and only hand back after an interrupted run"},
       }});
  return all;
}

int run_catch_up(const Options& options) {
  const std::string replica = options.required("replica");
  run::Job job = read_job(options);
  job.replica = read_endpoint(replica, "replica", options);
  const catch_up::Terms terms{options.has("channel") ? std::optional{options.text("channel")} : std::nullopt,
                              options.has("unlogged"), options.has("allow-downstream"),
                              options.has("lift-read-only"), options.has("release")};
  return run_job(options, job, [&](run::Summary& summary) { catch_up::catch_up(job, terms, summary); });
}

}  // namespace

Command catch_up_command() {
  return {"catch-up", "clear a native replica's lag, or get it past a refused conversion", catch_up_syntax(),
          run_catch_up};
}

}  // namespace rowcast::cli
