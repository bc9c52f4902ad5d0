#include "cli/job_options.hpp"

#include <filesystem>
#include <thread>

#include "base/interrupt.hpp"
#include "base/terminal.hpp"
#include "base/words.hpp"
#include "cli/access.hpp"
#include "cli/commands.hpp"
#include "cli/metrics.hpp"
#include "cli/progress.hpp"
#include "cli/schema_input.hpp"

namespace rowcast::cli {
namespace {

using enum Option::Takes;

constexpr std::size_t most_workers = 256;
constexpr std::size_t least_memory_bytes = std::size_t{64} << 20U;

void read_source_schema(const Options& options, run::Job& job) {
  if (!options.has("source-schema")) return;
  const std::string path = options.text("source-schema");
  if (!client::is_url(path) && !std::filesystem::exists(path))
    throw Failure{fmt::format("--source-schema: there is no file {}", path)};
  job.source_schema = [path, &options](schema::ServerVersion version) {
    return load_schema(path, "source", options, version);
  };
}

void read_skips(const Options& options, run::Job& job) {
  job.skip_positions = options.all("skip-position");
  for (const std::string& position : job.skip_positions) {
    const std::size_t colon = position.rfind(':');
    if (colon == std::string::npos || !parse_number<std::uint64_t>(position.substr(colon + 1)))
      throw Failure{fmt::format("--skip-position takes FILE:OFFSET, not '{}'", position)};
  }
  for (const std::string& gtids : options.all("skip-gtids")) {
    for (const std::string_view part : split(gtids, ',')) job.skip_gtids.push_back(log::GtidSet::parse(part));
  }
}

run::Pace read_pace(const Options& options) {
  run::Pace pace{options.number("max-rows-per-second", 1, INT32_MAX)};
  for (const std::string& url : options.all("watch"))
    pace.watched.push_back(read_endpoint(url, "replica", options));
  if (options.has("max-lag") && pace.watched.empty()) throw Failure{"--max-lag needs a replica to --watch"};
  pace.most_lag_seconds = options.number("max-lag", 0, INT32_MAX).value_or(pace.most_lag_seconds);
  return pace;
}

Progress progress_of(const run::Reading& reading) {
  Progress progress{std::nullopt, reading.rows, reading.lag_seconds(), reading.position, reading.waiting_for};
  const auto first = static_cast<double>(reading.first_unread_bytes.value_or(0));
  const auto unread = static_cast<double>(reading.unread_bytes.value_or(0));
  if (unread > 0 && !reading.is_idle()) progress.share_done = 1 - unread / std::max(first, unread);
  return progress;
}

}  // namespace

Option rename_option() {
  return {"rename-column", repeated, "DB.TABLE.OLD=NEW",
          "the source's column OLD is the replica's NEW; with no NEW, it was dropped"};
}

typeconv::PairingRules read_pairing(const Options& options) {
  typeconv::PairingRules rules{options.choice("match-columns", {"name", "position"}) == 1};
  for (const std::string& rename : options.all("rename-column"))
    rules.renames.push_back(typeconv::parse_column_rename(rename));
  return rules;
}

// In the order of plan::Filter::Rule.
OptionGroup filter_options() {
  return {"Filters",
          {
              {"include", repeated, "DB[.TABLE]", "take only these tables; * and ? are wildcards"},
              {"exclude", repeated, "DB[.TABLE]", "leave these out, even if they are included"},
              {"rewrite-db,replicate-rewrite-db", repeated, "FROM=TO",
               "the source's database FROM is the replica's TO; also FROM->TO"},
              {"replicate-do-db", repeated, "DB", "as in MySQL, but DDL goes by the tables that it names"},
              {"replicate-ignore-db", repeated, "DB", "likewise"},
              {"replicate-do-table", repeated, "DB.TABLE", "as in MySQL"},
              {"replicate-ignore-table", repeated, "DB.TABLE", "as in MySQL"},
              {"replicate-wild-do-table", repeated, "DB.TABLE", "as in MySQL, with % and _ as wildcards"},
              {"replicate-wild-ignore-table", repeated, "DB.TABLE", "likewise"},
          }};
}

plan::Filter read_filter(const Options& options) {
  plan::Filter filter;
  const std::vector<Option> rules = filter_options().options;
  for (std::size_t rule = 0; rule < rules.size(); ++rule) {
    for (const std::string& value : options.all(rules[rule].name()))
      filter.add(static_cast<plan::Filter::Rule>(rule), value);
  }
  return filter;
}

std::vector<OptionGroup> job_options() {
  return {
      {"Conversions",
       {
           {"slave-type-conversions,replica-type-conversions", one, "MODES",
            "any of ALL_NON_LOSSY, ALL_LOSSY, IF_VALUE_FITS, ALL_SIGNED and ALL_UNSIGNED (default: the "
            "replica's own setting)"},
           {"source-schema", one, "SQL",
            "the source's definitions where the run starts: an SQL file or folder"},
           {"match-columns", one, "position", "pair columns by position, with any extra ones at the end"},
           rename_option(),
           {"loss-log", one, "FILE", "add a line of JSON to this file for each value that is lost"},
           {"ddl", one, "apply|skip|stop", "what to do with DDL and account statements (default: apply)"},
           {"skip-position", repeated, "FILE:OFFSET", "pass over the transaction that starts here"},
           {"skip-gtids", repeated, "GTIDS", "pass over these transactions"},
       }},
      {"Running",
       {
           {"workers", one, "N",
            "sessions that write at once (default: one more than this machine's cores, 3 to 8)"},
           {"memory", one, "SIZE", "the most memory to use (default: 1G)"},
           {"writer", one, "events|sql",
            "how rows are sent (default: as row events where that is allowed and safe)"},
           {"plain", nothing, "",
            "apply one transaction at a time, unmerged: slow, but the replica passes through every state"},
           {"max-rows-per-second", one, "N", "apply no more row changes than this"},
           {"watch", repeated, "URL", "wait whenever this replica further down is behind"},
           {"max-lag", one, "SECONDS", "how far behind it may be (default: 10)"},
           {"standby", nothing, "", "if another rowcast has the channel, wait to take over"},
           {"retry-time", one, "SECONDS",
            "give up on a replica that is lost, locked, full or read-only after this long"},
           {"metrics", one, "HOST:PORT", "serve Prometheus metrics here"},
       }},
      schema_options(),
      access_options(),
  };
}

run::Job read_job(const Options& options) {
  run::Job job;
  job.input.follow = options.has("follow");
  job.plain = options.has("plain");
  job.standby = options.has("standby");
  if (options.has("slave-type-conversions"))
    job.policy = typeconv::parse_policy(options.text("slave-type-conversions"));
  job.pairing = read_pairing(options);
  job.loss_log = options.text("loss-log");
  job.ddl = static_cast<run::DdlMode>(options.choice("ddl", {"apply", "skip", "stop"}));
  job.workers = options.number("workers", 1, most_workers)
                    .value_or(std::clamp(std::thread::hardware_concurrency() + 1, 3U, 8U));
  job.memory_bytes = options.size_bytes("memory", least_memory_bytes).value_or(job.memory_bytes);
  if (options.has("writer"))
    job.writer = options.choice("writer", {"events", "sql"}) == 0 ? replica::WriterChoice::events
                                                                  : replica::WriterChoice::sql;
  if (const auto seconds = options.number("retry-time", 0, INT32_MAX)) job.retry_time.emplace(*seconds);
  read_skips(options, job);
  read_source_schema(options, job);
  if (options.has("source")) job.input.source = read_endpoint(options.text("source"), "source", options);
  job.pace = read_pace(options);
  return job;
}

int run_job(const Options& options, const run::Job& job, const std::function<void(run::Summary&)>& work) {
  const auto started = std::chrono::steady_clock::now();
  run::Summary summary;
  const std::shared_ptr<void> metrics =
      options.has("metrics") ? serve_metrics(options.text("metrics"), summary.gauges) : nullptr;
  catch_interrupts();
  const auto report = [&] {
    const auto time = std::chrono::steady_clock::now() - started;
    fmt::print("{}", logs_as_json() ? summary_as_json(summary, time, job.dry_run).str() + "\n"
                                    : format_summary(summary, time, job.dry_run));
  };
  try {
    const ProgressDisplay display{[&] { return progress_of(summary.gauges.read()); }};
    work(summary);
  } catch (const Stop&) {
    report();
    throw;
  } catch (const Error&) {
    if (summary.tally.transactions > 0 || interrupted()) report();
    throw;
  }
  report();
  if (interrupted() && !job.input.follow)
    throw Failure{"interrupted before the end of the input", "run the same command again"};
  return exit_done;
}

}  // namespace rowcast::cli
