#include "run/apply.hpp"

#include <filesystem>
#include <thread>

#include "base/interrupt.hpp"
#include "base/terminal.hpp"
#include "cli/log_options.hpp"
#include "cli/schema_input.hpp"

namespace rowcast::cli {
namespace {

constexpr std::string_view usage = R"(Usage: rowcast apply --replica URL (LOG... | --source URL) [OPTIONS]

Applies binary or relay logs to a replica whose tables may differ from the source's. LOG is a log, an
index file or -. The position is kept on the replica, so the same command goes on where it ended.

Example:
  rowcast apply --replica mysql://applier@replica --slave-type-conversions ALL_NON_LOSSY binlog.index)";

constexpr std::size_t most_workers = 256;
constexpr std::size_t least_memory_bytes = std::size_t{64} << 20U;
constexpr std::size_t most_channel_bytes = 48;

Syntax syntax() {
  using enum Option::Takes;
  Syntax all{
      usage,
      {
          {"replica", one, "URL",
           "mysql://user[:password]@host[:port]; for a dry run, also an SQL file or folder"},
          {"source", one, "URL", "read the log and the definitions from this server"},
          {"follow", nothing, "", "wait for more at the end of the input"},
          {"dry-run", nothing, "", "convert every row and report, but write nothing"},
          {"slave-type-conversions,replica-type-conversions", one, "MODES",
           "any of ALL_NON_LOSSY, ALL_LOSSY, IF_VALUE_FITS, ALL_SIGNED and ALL_UNSIGNED (default: the "
           "replica's own setting)"},
          {"source-schema", one, "SQL",
           "the source's definitions where the run starts: an SQL file or folder"},
          {"match-columns", one, "position", "pair columns by position, with any extra ones at the end"},
          {"rename-column", repeated, "DB.TABLE.OLD=NEW",
           "the source's column OLD is the replica's NEW; with no NEW, it was dropped"},
          {"loss-log", one, "FILE", "add a line of JSON to this file for each value that is lost"},
          {"ddl", one, "apply|skip|stop", "what to do with DDL and account statements (default: apply)"},
          {"skip-position", repeated, "FILE:OFFSET", "pass over the transaction that starts here"},
          {"skip-gtids", one, "GTIDS", "pass over these transactions"},
          {"workers", one, "N", "sessions that write at once (default: by this machine's cores, 2 to 8)"},
          {"plain", nothing, "",
           "apply one transaction at a time, unmerged: slow, but the replica passes through every state"},
          {"memory", one, "SIZE", "the most memory to use (default: 1G)"},
          {"writer", one, "events", "how rows are sent: as row events, in BINLOG statements"},
          {"channel", one, "NAME", "the name that the position is kept under (default: default)"},
      },
      true};
  for (const std::vector<Option>& more : {range_options(), schema_options()}) {
    all.options.insert(all.options.end(), more.begin(), more.end());
  }
  return all;
}

void read_servers(const Options& options, run::Job& job) {
  job.input = {options.operands(), std::nullopt, options.has("follow")};
  if (options.has("source")) job.input.source = client::parse_url(options.text("source"));
  if (job.input.paths.empty() != job.input.source.has_value()) {
    throw Failure{"give either logs or --source", "--help has an example"};
  }
  const std::string replica = options.required("replica");
  if (job.dry_run && !client::is_url(replica)) {
    job.replica_schema = load_schema(replica, options);
  } else {
    job.replica = client::parse_url(replica);
  }
  if (!options.has("source-schema")) return;
  const std::string path = options.text("source-schema");
  if (!client::is_url(path) && !std::filesystem::exists(path))
    throw Failure{fmt::format("--source-schema: there is no file {}", path)};
  job.source_schema = [path, &options](schema::ServerVersion version) {
    return load_schema(path, options, version);
  };
}

run::Job read_job(const Options& options) {
  run::Job job;
  job.dry_run = options.has("dry-run");
  job.plain = options.has("plain");
  job.range = read_range(options);
  if (options.has("slave-type-conversions"))
    job.policy = typeconv::parse_policy(options.text("slave-type-conversions"));
  job.pairing.by_position =
      options.has("match-columns") && options.choice("match-columns", {"position"}) == 0;
  for (const std::string& rename : options.all("rename-column")) {
    job.pairing.renames.push_back(typeconv::parse_column_rename(rename));
  }
  job.loss_log = options.text("loss-log");
  job.ddl = static_cast<run::DdlMode>(options.choice("ddl", {"apply", "skip", "stop"}));
  job.skip_positions = options.all("skip-position");
  for (const std::string& position : job.skip_positions) {
    const std::size_t colon = position.rfind(':');
    if (colon == std::string::npos ||
        position.find_first_not_of("0123456789", colon + 1) != std::string::npos) {
      throw Failure{fmt::format("--skip-position takes FILE:OFFSET, not '{}'", position)};
    }
  }
  job.skip_gtids = log::GtidSet::parse(options.text("skip-gtids"));
  job.workers = options.number("workers", 1, most_workers)
                    .value_or(std::clamp(std::thread::hardware_concurrency(), 2U, 8U));
  job.memory_bytes = options.size_bytes("memory", least_memory_bytes).value_or(job.memory_bytes);
  std::ignore = options.choice("writer", {"events"});
  if (options.has("channel")) job.channel = options.text("channel");
  if (job.channel.empty() || job.channel.size() > most_channel_bytes) {
    throw Failure{fmt::format("--channel takes a name of 1 to {} bytes", most_channel_bytes)};
  }
  read_servers(options, job);
  return job;
}

}  // namespace

int apply(const Arguments& arguments) {
  const std::optional<Options> options = Options::parse(syntax(), arguments);
  if (!options) return exit_done;
  const auto started = std::chrono::steady_clock::now();
  const run::Job job = read_job(*options);
  catch_interrupts();

  run::Summary summary;
  const auto report = [&] {
    fmt::print("{}", format_summary(summary, std::chrono::steady_clock::now() - started, job.dry_run));
  };
  try {
    run::apply(job, summary);
  } catch (const Stop&) {
    report();
    throw;
  } catch (const Error&) {
    if (summary.tally.transactions > 0) report();
    throw;
  }
  report();
  if (interrupted() && !job.input.follow)
    throw Failure{"interrupted before the end of the input", "run the same command again"};
  return exit_done;
}

}  // namespace rowcast::cli
