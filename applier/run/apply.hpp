#pragma once

#include "run/job.hpp"
#include "run/summary.hpp"

namespace rowcast::run {

// Does the job. The summary is good even if this throws.
void apply(const Job& job, Summary& summary);

}  // namespace rowcast::run
