#pragma once

#include <memory>

#include "run/gauges.hpp"

namespace rowcast::cli {

// Serves /metrics for Prometheus at HOST:PORT, for as long as the result lives. Throws Failure.
[[nodiscard]] std::shared_ptr<void> serve_metrics(const std::string& address, const run::Gauges& gauges);

}  // namespace rowcast::cli
