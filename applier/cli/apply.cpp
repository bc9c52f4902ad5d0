#include "run/apply.hpp"

#include "cli/access.hpp"
#include "cli/commands.hpp"
#include "cli/job_options.hpp"
#include "cli/log_options.hpp"
#include "cli/schema_input.hpp"

namespace rowcast::cli {
namespace {

constexpr std::string_view apply_usage =
    R"(Usage: rowcast apply --replica URL (LOG... | --source URL) [OPTIONS]

Applies binary or relay logs to a replica whose tables may differ from the source's. LOG is a log, an
index file or -. The position is kept on the replica, so the same command goes on where it ended.

Example:
  rowcast apply --replica mysql://applier@replica --slave-type-conversions ALL_NON_LOSSY binlog.index)";

constexpr std::size_t most_channel_bytes = 48;

Syntax apply_syntax() {
  using enum Option::Takes;
  Syntax all{apply_usage, job_options(), true};
  all.groups.insert(all.groups.begin() + 1, {filter_options(), range_options()});
  all.groups.insert(
      all.groups.begin(),
      {"Options",
       {
           {"replica", one, "URL",
            "mysql://user[:password]@host[:port]; for a dry run, also an SQL file or folder"},
           {"source", one, "URL", "read the log and the definitions from this server"},
           {"follow", nothing, "", "wait for more at the end of the input"},
           {"dry-run", nothing, "", "convert every row and report, but write nothing"},
           {"channel", one, "NAME", "the name that the position is kept under (default: default)"},
       }});
  return all;
}

int apply(const Options& options) {
  const std::string replica = options.required("replica");
  if (options.operands().empty() != options.has("source"))
    throw Failure{"give either logs or --source", "--help has an example"};
  run::Job job = read_job(options);
  job.input.paths = options.operands();
  job.dry_run = options.has("dry-run");
  job.range = read_range(options);
  job.filter = read_filter(options);
  if (options.has("channel")) job.channel = options.text("channel");
  if (job.channel.empty() || job.channel.size() > most_channel_bytes)
    throw Failure{fmt::format("--channel takes a name of 1 to {} bytes", most_channel_bytes)};
  if (job.dry_run) job.pace = {};
  if (job.dry_run && !client::is_url(replica)) {
    job.replica_schema = load_schema(replica, "replica", options);
  } else {
    job.replica = read_endpoint(replica, "replica", options);
  }
  return run_job(options, job, [&](run::Summary& summary) { run::apply(job, summary); });
}

}  // namespace

Command apply_command() {
  return {"apply", "apply logs to a replica, converting what differs", apply_syntax(), apply};
}

}  // namespace rowcast::cli
