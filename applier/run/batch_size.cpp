#include "run/batch_size.hpp"

#include <algorithm>

namespace rowcast::run {
namespace {

constexpr std::size_t least_bytes = std::size_t{16} << 10U;
// Bounds on the first batches, when nothing is known of the rows or the replica.
constexpr std::size_t least_first_bytes = std::size_t{2} << 20U;
constexpr std::size_t most_first_bytes = std::size_t{24} << 20U;
constexpr double growth = 2;
// How long a batch should keep its session, and so its locks, busy.
constexpr std::chrono::duration<double> aim{1.0};

std::size_t to_bytes(double bytes) { return static_cast<std::size_t>(std::min(bytes, 1e15)); }

}  // namespace

// Of three or more lanes, one is there to stand in for any that waits for its turn.
BatchSize::BatchSize(std::size_t most_bytes, std::size_t lanes)
    : even_batches_{lanes > 2 ? lanes - 1 : lanes},
      most_bytes_{most_bytes},
      bytes_{std::min(least_first_bytes, most_bytes)},
      most_by_plan_{most_bytes},
      most_by_time_{most_bytes} {}

// Batches commit in order, so a lane idles unless its batch is at least as large as the one before. They
// therefore start as equal shares of the backlog, a little short, since a batch leaves out events' headers.
void BatchSize::expect(std::uint64_t backlog_bytes) {
  set(std::clamp<double>(0.8 * backlog_bytes / even_batches_, least_first_bytes, most_first_bytes));
}

void BatchSize::set(double bytes) {
  bytes_ =
      std::max(least_bytes,
               std::min({to_bytes(bytes), most_bytes_.load(), most_by_plan_.load(), most_by_time_.load()}));
}

void BatchSize::submitted(const plan::Batch& batch) {
  if (!is_reached(batch)) return;
  if (even_batches_ > 1) --even_batches_;
  if (even_batches_ == 1) set(static_cast<double>(bytes_) * growth);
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
