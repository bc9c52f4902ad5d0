#pragma once

#include "cli/options.hpp"
#include "run/job.hpp"
#include "run/summary.hpp"

// What the commands that apply a log, or compare two servers, have in common.
namespace rowcast::cli {

[[nodiscard]] Option rename_option();
[[nodiscard]] typeconv::PairingRules read_pairing(const Options& options);

[[nodiscard]] OptionGroup filter_options();
[[nodiscard]] plan::Filter read_filter(const Options& options);

// Conversions, DDL, and how to write. The job borrows the options.
[[nodiscard]] std::vector<OptionGroup> job_options();
[[nodiscard]] run::Job read_job(const Options& options);

// Runs the work with progress, metrics and signals, and prints the summary. Returns the exit code, or throws.
int run_job(const Options& options, const run::Job& job, const std::function<void(run::Summary&)>& work);

}  // namespace rowcast::cli
