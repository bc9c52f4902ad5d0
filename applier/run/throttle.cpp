#include "run/throttle.hpp"

#include <utility>

#include "base/interrupt.hpp"
#include "base/terminal.hpp"
#include "replica/native_channel.hpp"

namespace rowcast::run {
namespace {

using namespace std::chrono_literals;

// A replica further down gets each batch as one transaction, and is behind for as long as that takes it.
constexpr std::size_t most_watched_rows = 5000;
constexpr int batches_per_second = 10;
constexpr auto look_pause = 100ms;

std::vector<replica::NativeChannel> channels_of(client::Connection& server) {
  std::vector<replica::NativeChannel> channels = replica::read_native_channels(server);
  if (channels.empty()) throw Failure{fmt::format("--watch: {} is no replica", to_string(server.endpoint()))};
  return channels;
}

}  // namespace

Throttle::Throttle(const Pace& pace, Gauges& gauges) : pace_{pace}, gauges_{gauges} {
  if (!pace.watched.empty()) most_rows_ = most_watched_rows;
  if (pace.rows_per_second) most_rows_ = std::min(most_rows_, *pace.rows_per_second / batches_per_second + 1);
  for (const client::Endpoint& endpoint : pace.watched)
    std::ignore = channels_of(*watched_.emplace_back(std::make_unique<client::Connection>(endpoint)));
}

void Throttle::count(const log::Transaction& transaction) {
  if (most_rows_ == SIZE_MAX) return;
  count(transaction, transaction.events);
  Arena arena;
  for (std::uint64_t offset = 0; transaction.spool && offset < transaction.spool->size(); arena.clear()) {
    std::vector<log::RowsEvent> events;
    offset = transaction.spool->read_events(offset, Arena::slab_bytes, arena, events);
    count(transaction, events);
  }
}

void Throttle::count(const log::Transaction& transaction, std::span<const log::RowsEvent> events) {
  try {
    for (const log::RowsEvent& event : events) {
      for (cursor_.open(*transaction.tables.at(event.table), event); cursor_.next();) ++rows_;
    }
  } catch (const typeconv::DamagedValue&) {
    rows_ = most_rows_;  // the lane that meets it says where
  }
}

// One that cannot be asked, or does not replicate, counts as behind.
std::string Throttle::find_laggard() {
  for (std::size_t index = 0; index < watched_.size(); ++index) {
    const std::string name = to_string(pace_.watched[index]);
    try {
      if (!watched_[index]) watched_[index] = std::make_unique<client::Connection>(pace_.watched[index]);
      for (const replica::NativeChannel& channel : channels_of(*watched_[index])) {
        if (channel["Seconds_Behind_Source"].empty()) return name + " to replicate again";
        if (channel.number("Seconds_Behind_Source") > pace_.most_lag_seconds) return name + " to catch up";
      }
    } catch (const client::ServerError& error) {
      if (!error.is_disconnect()) throw;
      watched_[index].reset();
      return name + " to answer";
    }
  }
  return {};
}

void Throttle::wait() {
  const std::size_t rows = std::exchange(rows_, 0);
  if (rows == 0) return;
  if (pace_.rows_per_second) {
    // An idle time earns no more than one batch's worth.
    due_ =
        std::max(due_, Clock::now() - Clock::duration{1s} / batches_per_second) +
        Clock::duration{1s} * static_cast<Clock::rep>(rows) / static_cast<Clock::rep>(*pace_.rows_per_second);
    pause_for(due_ - Clock::now());
  }
  if (watched_.empty() || Clock::now() < next_look_) return;
  for (std::string told; !interrupted(); pause_for(look_pause)) {
    const std::string laggard = find_laggard();
    gauges_.update([&](Reading& reading) { reading.waiting_for = laggard; });
    if (laggard.empty()) break;
    if (std::exchange(told, laggard) != laggard) inform("waiting for " + laggard);
  }
  next_look_ = Clock::now() + look_pause;
}

}  // namespace rowcast::run
