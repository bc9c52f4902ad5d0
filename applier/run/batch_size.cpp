#include "run/batch_size.hpp"

#include <algorithm>

namespace rowcast::run {
namespace {

constexpr std::size_t least_bytes = std::size_t{16} << 10U;
// Nothing is known of the rows or the replica at first, and the replica is idle until the first batch is
// planned.
constexpr std::size_t first_bytes = std::size_t{2} << 20U;
constexpr double growth = 4;
// How long a batch should keep its session, and so its locks, busy.
constexpr std::chrono::duration<double> aim{1.0};

std::size_t to_bytes(double bytes) { return static_cast<std::size_t>(std::min(bytes, 1e15)); }

}  // namespace

BatchSize::BatchSize(std::size_t most_bytes)
    : most_bytes_{most_bytes},
      bytes_{std::min(first_bytes, most_bytes)},
      most_by_plan_{most_bytes},
      most_by_time_{most_bytes} {}

void BatchSize::set(double bytes) {
  bytes_ =
      std::max(least_bytes,
               std::min({to_bytes(bytes), most_bytes_.load(), most_by_plan_.load(), most_by_time_.load()}));
}

void BatchSize::submitted(const plan::Batch& batch) {
  if (is_reached(batch)) set(static_cast<double>(bytes_) * growth);
}

// A batch that needs several plans cannot overlap with others on the same tables.
void BatchSize::planned(const plan::Batch& batch, std::size_t plan_bytes, std::size_t most_plan_bytes) {
  if (batch.transactions.size() < 2 || batch.size_bytes() < least_bytes) return;
  const double room =
      static_cast<double>(most_plan_bytes) / static_cast<double>(std::max<std::size_t>(plan_bytes, 1));
  most_by_plan_ = to_bytes(static_cast<double>(batch.size_bytes()) * room * (room > 1 ? 0.75 : 0.5));
  set(static_cast<double>(bytes_));
}

void BatchSize::refused(const plan::Batch& batch) {
  most_bytes_ = std::min(most_bytes_.load(), batch.size_bytes() / 2);
  set(static_cast<double>(bytes_));
}

void BatchSize::committed(const plan::Batch& batch, std::chrono::steady_clock::duration busy) {
  if (batch.transactions.size() < 2 || batch.size_bytes() < least_bytes) return;
  most_by_time_ = to_bytes(static_cast<double>(batch.size_bytes()) * (aim / busy));
  set(static_cast<double>(bytes_));
}

}  // namespace rowcast::run
