#include "cli/metrics.hpp"

#include <fmt/core.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>
#include <unistd.h>

#include <cmath>
#include <fstream>

#include "base/error.hpp"
#include "base/words.hpp"

namespace rowcast::cli {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;
using run::Reading;

ClientMetric sample(double value, std::vector<ClientMetric::Label> labels = {}) {
  return {std::move(labels), {value}, {value}};
}

ClientMetric batch_times(const Reading& reading) {
  ClientMetric metric;
  for (std::size_t index = 0; index < reading.batches_by_time.size(); ++index) {
    metric.histogram.sample_count += reading.batches_by_time[index];
    metric.histogram.bucket.push_back({metric.histogram.sample_count, index < Reading::batch_bounds.size()
                                                                          ? Reading::batch_bounds[index]
                                                                          : INFINITY});
  }
  metric.histogram.sample_sum = reading.batch_seconds;
  return metric;
}

std::vector<ClientMetric> memory_by_use(const Reading& reading) {
  Reading::LaneBytes all;
  for (const auto& [log, merge, outgoing] : reading.lane_bytes)
    all = {all.log + log, all.merge + merge, all.outgoing + outgoing};
  return {sample(all.log, {{"use", "log"}}), sample(all.merge, {{"use", "merge"}}),
          sample(all.outgoing, {{"use", "outgoing"}}), sample(reading.catalog_bytes, {{"use", "catalog"}})};
}

double resident_bytes() {
  double pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

class Metrics final : public prometheus::Collectable {
 public:
  explicit Metrics(const run::Gauges& gauges) : gauges_{gauges} {}

  [[nodiscard]] std::vector<MetricFamily> Collect() const override {
    using enum MetricType;
    const Reading now = gauges_.read();
    return {
        {"rowcast_lag_seconds",
         "Age of the last transaction applied, or 0 when there is no later one.",
         Gauge,
         {sample(now.lag_seconds().value_or(NAN))}},
        {"rowcast_waiting",
         "1 while the run waits for a server, a lock, the lease or a watched replica.",
         Gauge,
         {sample(now.waiting_for.empty() ? 0 : 1)}},
        {"rowcast_transactions_total",
         "Transactions of the source that are done.",
         Counter,
         {sample(now.transactions)}},
        {"rowcast_rows_total", "Row changes of the source that are done.", Counter, {sample(now.rows)}},
        {"rowcast_written_rows_total",
         "Row changes sent to the replica, after merging.",
         Counter,
         {sample(now.written_rows)}},
        {"rowcast_merge_ratio",
         "Row changes of the source for each one sent.",
         Gauge,
         {sample(now.written_rows == 0 ? 1 : static_cast<double>(now.rows) / now.written_rows)}},
        {"rowcast_lost_values_total", "Values changed under ALL_LOSSY.", Counter, {sample(now.lost_values)}},
        {"rowcast_retries_total",
         "Batches that were rolled back and run again, and sessions that were started again.",
         Counter,
         {sample(now.replayed_batches, {{"of", "batch"}}), sample(now.reconnections, {{"of", "session"}})}},
        {"rowcast_batch_seconds",
         "Time from a lane's taking a batch to its commit.",
         Histogram,
         {batch_times(now)}},
        {"rowcast_memory_bytes",
         "Memory of each lane's last batch, and an estimate for the table definitions.", Gauge,
         memory_by_use(now)},
        {"process_resident_memory_bytes",
         "Resident memory of the whole process.",
         Gauge,
         {sample(resident_bytes())}},
    };
  }

 private:
  const run::Gauges& gauges_;
};

struct Service {
  Service(const std::string& address, const run::Gauges& gauges)
      : metrics{std::make_shared<Metrics>(gauges)}, exposer{address} {
    exposer.RegisterCollectable(metrics);
  }
  std::shared_ptr<Metrics> metrics;
  prometheus::Exposer exposer;
};

}  // namespace

std::shared_ptr<void> serve_metrics(const std::string& address, const run::Gauges& gauges) {
  // A bare port would listen on every interface.
  const std::size_t colon = address.rfind(':');
  if (colon == 0 || colon == std::string::npos || !parse_number<std::uint16_t>(address.substr(colon + 1)) ||
      address.find(',') != std::string::npos)
    throw Failure{"--metrics takes HOST:PORT, such as 127.0.0.1:9105"};
  try {
    return std::make_shared<Service>(address, gauges);
  } catch (const std::runtime_error&) {
    throw Failure{fmt::format("--metrics: cannot listen on {}", address),
                  "choose a free port, on an address of this machine"};
  }
}

}  // namespace rowcast::cli
