#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <vector>

#include "plan/batch.hpp"
#include "plan/footprint.hpp"

namespace rowcast::run {

// The batches in flight, oldest first, and the rules by which their lanes wait for each other.
class Turns {
 public:
  using Clock = std::chrono::steady_clock;

  struct Ticket {
    std::unique_ptr<plan::Batch> batch;
    plan::Footprint footprint;  // only its own lane writes it, and only before publish()
    bool published = false;
    std::uint64_t yields_seen = 0;
    std::optional<Clock::time_point> busy_since;
  };

  // Thrown to a lane that must let go of its locks, or that has nothing left to do.
  struct Yield {};
  struct Ended {};

  explicit Turns(std::size_t lanes) : lanes_{lanes} {}

  // For the reader. The first three throw the error that ended the run.
  void add(std::unique_ptr<plan::Batch> batch);  // waits for a free lane
  void drain();
  void throw_if_stopped();
  [[nodiscard]] std::unique_ptr<plan::Batch> take_spare();
  void end(std::exception_ptr error = nullptr);

  // For the lanes. Whatever waits may throw Ended.
  [[nodiscard]] std::shared_ptr<Ticket> take();
  void publish(Ticket& ticket);
  // The earlier batches that are not committed, once they have footprints. Nothing if the ticket is to wait
  // its turn.
  [[nodiscard]] std::optional<std::vector<std::shared_ptr<const Ticket>>> earlier_than(Ticket& ticket);
  // With `holds_locks`, throws Yield if the oldest batch fails or seems to be waiting for them.
  void await(Ticket& ticket, bool holds_locks);
  void set_busy(Ticket& ticket, bool busy);
  // The ticket's batch ran ahead in vain, or as the oldest it wants every lock released.
  void clashed(const Ticket& ticket);
  void finish(Ticket& ticket);

 private:
  [[nodiscard]] bool is_oldest(const Ticket& ticket) const { return tickets_.front().get() == &ticket; }
  [[nodiscard]] bool oldest_is_stuck() const;
  void throw_if_ended() const;

  std::size_t lanes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<Ticket>> tickets_;
  std::size_t taken_ = 0;
  std::vector<std::unique_ptr<plan::Batch>> spares_;
  std::exception_ptr error_;
  bool ended_ = false;

  std::uint64_t yields_ = 0;
  Clock::duration usual_statement_{};
  // After a clash, batches wait their turn for a while: longer each time, and shorter again as they succeed.
  std::size_t cautious_batches_ = 0;
  std::size_t caution_ = 0;
};

}  // namespace rowcast::run
