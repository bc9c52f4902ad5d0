#include "run/turns.hpp"

#include <algorithm>

namespace rowcast::run {
namespace {

using namespace std::chrono_literals;

// Seeing the server's lock waits needs the PROCESS privilege, so a statement that is far slower than usual
// stands for one. A wrong guess costs only work that was done early.
constexpr auto least_stuck_time = 300ms;
constexpr int stuck_factor = 6;
constexpr auto stuck_poll = 50ms;
constexpr std::size_t most_caution = 256;

}  // namespace

void Turns::add(std::unique_ptr<plan::Batch> batch) {
  auto ticket = std::make_shared<Ticket>();
  ticket->batch = std::move(batch);
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return error_ || tickets_.size() < lanes_; });
  if (error_) std::rethrow_exception(error_);
  tickets_.push_back(std::move(ticket));
  changed_.notify_all();
}

void Turns::drain() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return error_ || tickets_.empty(); });
  if (error_) std::rethrow_exception(error_);
}

void Turns::throw_if_stopped() {
  const std::lock_guard lock{mutex_};
  if (error_) std::rethrow_exception(error_);
}

std::unique_ptr<plan::Batch> Turns::take_spare() {
  const std::lock_guard lock{mutex_};
  if (spares_.empty()) return std::make_unique<plan::Batch>();
  std::unique_ptr<plan::Batch> batch = std::move(spares_.back());
  spares_.pop_back();
  return batch;
}

void Turns::end(std::exception_ptr error) {
  const std::lock_guard lock{mutex_};
  if (!ended_) error_ = std::move(error);
  ended_ = true;
  changed_.notify_all();
}

void Turns::throw_if_ended() const {
  if (ended_) throw Ended{};
}

std::shared_ptr<Turns::Ticket> Turns::take() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return ended_ || taken_ < tickets_.size(); });
  throw_if_ended();
  return tickets_[taken_++];
}

void Turns::publish(Ticket& ticket) {
  const std::lock_guard lock{mutex_};
  ticket.published = true;
  changed_.notify_all();
}

std::optional<std::vector<std::shared_ptr<const Turns::Ticket>>> Turns::earlier_than(Ticket& ticket) {
  std::unique_lock lock{mutex_};
  const auto own = [&] { return std::ranges::find(tickets_, &ticket, &std::shared_ptr<Ticket>::get); };
  changed_.wait(lock, [&] {
    return ended_ ||
           std::all_of(tickets_.begin(), own(), [](const auto& earlier) { return earlier->published; });
  });
  throw_if_ended();
  ticket.yields_seen = yields_;
  if (cautious_batches_ > 0) return std::nullopt;
  return std::vector<std::shared_ptr<const Ticket>>{tickets_.begin(), own()};
}

bool Turns::oldest_is_stuck() const {
  const std::optional<Clock::time_point>& since = tickets_.front()->busy_since;
  return since &&
         Clock::now() - *since > std::max<Clock::duration>(least_stuck_time, stuck_factor * usual_statement_);
}

void Turns::await(Ticket& ticket, bool holds_locks) {
  std::unique_lock lock{mutex_};
  for (; !ended_ && !is_oldest(ticket); changed_.wait_for(lock, stuck_poll)) {
    if (!holds_locks) continue;
    if (ticket.yields_seen == yields_ && oldest_is_stuck()) {
      ++yields_;
      changed_.notify_all();
    }
    if (ticket.yields_seen != yields_) throw Yield{};
  }
  throw_if_ended();
}

void Turns::set_busy(Ticket& ticket, bool busy) {
  const std::lock_guard lock{mutex_};
  const Clock::time_point now = Clock::now();
  if (busy) {
    throw_if_ended();
    if (!is_oldest(ticket) && ticket.yields_seen != yields_) throw Yield{};
    ticket.yields_seen = yields_;
  } else if (ticket.busy_since && is_oldest(ticket) && ticket.yields_seen == yields_) {
    // It follows the slow statements, and forgets them gradually.
    usual_statement_ =
        std::max(usual_statement_ * 15 / 16, (usual_statement_ + (now - *ticket.busy_since)) / 2);
  }
  ticket.busy_since = busy ? std::optional{now} : std::nullopt;
}

void Turns::clashed(const Ticket& ticket) {
  const std::lock_guard lock{mutex_};
  if (is_oldest(ticket)) ++yields_;
  if (cautious_batches_ == 0) {
    caution_ = std::min(2 * caution_ + lanes_, most_caution);
    cautious_batches_ = caution_;
  }
  changed_.notify_all();
}

void Turns::finish(Ticket& ticket) {
  const std::lock_guard lock{mutex_};
  spares_.push_back(std::move(ticket.batch));
  tickets_.pop_front();
  --taken_;
  if (cautious_batches_ > 0) {
    --cautious_batches_;
  } else if (caution_ > 0) {
    --caution_;
  }
  changed_.notify_all();
}

}  // namespace rowcast::run
