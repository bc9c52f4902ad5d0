#include "verify/verify.hpp"

#include "base/terminal.hpp"
#include "cli/access.hpp"
#include "cli/commands.hpp"
#include "cli/job_options.hpp"
#include "cli/progress.hpp"

namespace rowcast::cli {
namespace {

constexpr std::size_t most_comparers = 64;

Syntax verify_syntax() {
  using enum Option::Takes;
  return {
      R"(Usage: rowcast verify --source URL --replica URL [OPTIONS]

Compares the source's rows, converted to the replica's types, with the replica's, and lists those that
are missing, extra or different. The source may be taking writes. It writes nothing.

Example:
  rowcast verify --source mysql://dba@source --replica mysql://dba@replica --include 'shop.order*')",
      {{"Options",
        {
            {"source", one, "URL", "mysql://user[:password]@host[:port]"},
            {"replica", one, "URL", "likewise"},
            {"format", one, "text|json", "the form of the result"},
            {"list", one, "N", "list at most this many rows of a table; all are counted (default: 100)"},
            {"workers", one, "N", "chunks to compare at once (default: 2)"},
            {"timeout", one, "SECONDS", "how long to wait for a replica that is behind (default: 60)"},
            {"match-columns", one, "position", "pair columns by position, with any extra ones at the end"},
            rename_option(),
        }},
       filter_options(),
       access_options()}};
}

verify::Report verify_with_progress(const verify::Job& job) {
  verify::Counters counters;
  const ProgressDisplay display{[&] {
    constexpr double nearly_all = 0.99;  // the servers only estimate their rows
    const auto rows = static_cast<double>(counters.rows);
    return Progress{std::min(nearly_all, rows / static_cast<double>(counters.estimated_rows + 1)),
                    counters.rows};
  }};
  return verify::verify(job, counters);
}

int run_verify(const Options& options) {
  const bool is_json = options.choice("format", {"text", "json"}) == 1;
  const verify::BySide<client::Endpoint> servers{
      read_endpoint(options.required("source"), "source", options),
      read_endpoint(options.required("replica"), "replica", options)};
  verify::Job job{servers, read_filter(options), read_pairing(options)};
  job.workers = options.number("workers", 1, most_comparers).value_or(job.workers);
  job.most_listed = options.number("list", 0, INT32_MAX).value_or(job.most_listed);
  if (const auto seconds = options.number("timeout", 0, INT32_MAX))
    job.patience = std::chrono::seconds{*seconds};

  const auto started = std::chrono::steady_clock::now();
  const verify::Report report = verify_with_progress(job);
  fmt::print("{}",
             is_json ? format_json(report) : format_text(report, std::chrono::steady_clock::now() - started));
  if (report.differs()) return exit_stopped;
  if (const std::uint64_t unsettled = report.count(verify::Difference::Kind::unsettled); unsettled > 0)
    throw Failure{counted(unsettled, "row") + " changed too often to be compared",
                  "run again when the replica is less than a second behind"};
  return exit_done;
}

}  // namespace

Command verify_command() {
  return {"verify", "compare a replica's rows with the source's, across type changes", verify_syntax(),
          run_verify};
}

}  // namespace rowcast::cli
