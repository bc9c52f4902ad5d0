#include "run/lanes.hpp"

#include <algorithm>
#include <utility>

#include "base/interrupt.hpp"
#include "replica/errors.hpp"

namespace rowcast::run {

using plan::Batch;
using plan::Operation;
using plan::Order;

class Lanes::Lane {
 public:
  Lane(Lanes& lanes, std::size_t number)
      : lanes_{lanes},
        number_{number},
        turns_{lanes.turns_},
        committer_{lanes.destination_, lanes.job_, number, [this](bool busy) { watch(busy); }} {}

  [[noreturn]] void run() {
    while (true) {
      ticket_ = turns_.take();
      const Turns::Clock::time_point start = Turns::Clock::now();
      busy_time_ = {};
      run_batch(*ticket_->batch);
      lanes_.size_.committed(*ticket_->batch, busy_time_);
      count_batch(Turns::Clock::now() - start);
      turns_.finish(*ticket_);
    }
  }

 private:
  void count_batch(std::chrono::duration<double> time) {
    Summary& summary = lanes_.destination_.summary;
    ++summary.batches;
    summary.gauges.update([&](Reading& reading) {
      const auto& bounds = Reading::batch_bounds;
      ++reading.batches_by_time.at(std::ranges::lower_bound(bounds, time.count()) - bounds.begin());
      reading.batch_seconds += time.count();
      reading.replayed_batches = summary.replayed_batches;
      --reading.batches_in_flight;
      reading.lane_bytes.resize(lanes_.count_);
      reading.lane_bytes[number_] = {ticket_->batch->size_bytes() - ticket_->batch->spooled_bytes,
                                     committer_.planner().size_bytes(), committer_.writer().held_bytes()};
    });
  }

  void watch(bool busy) {
    const Turns::Clock::time_point now = Turns::Clock::now();
    if (!busy && busy_since_) busy_time_ += now - *busy_since_;
    busy_since_ = busy ? std::optional{now} : std::nullopt;
    turns_.set_busy(*ticket_, busy);
  }

  void run_batch(const Batch& batch) {
    Order retry = lanes_.order_;
    const bool is_planned = plan_and_publish(batch);
    if (is_planned) {
      try {
        send_early_then_late();
        return committer_.commit(batch, batch.whole());
      } catch (const Turns::Yield&) {
        committer_.writer().rollback();
      } catch (const client::ServerError& error) {
        if (error.is_disconnect() ||
            (interrupted() && !ran_ahead_ && error.code() == replica::code::lock_wait_timeout))
          throw;
        committer_.writer().rollback();
      } catch (const Error&) {
        committer_.writer().rollback();
        if (!ran_ahead_) retry = Order::as_logged;
      }
      if (ran_ahead_) turns_.clashed(*ticket_);
    }
    turns_.await(*ticket_, false);
    turns_.clashed(*ticket_);
    if (is_planned) ++lanes_.destination_.summary.replayed_batches;
    if (committer_.settle(batch, retry)) lanes_.size_.refused(batch);
  }

  // Returns false if the batch is one for the referee.
  bool plan_and_publish(const Batch& batch) {
    plan::Planner& planner = committer_.planner();
    bool is_sound = non_transactional_table(batch, batch.whole()) == nullptr;
    try {
      planner.open(batch, batch.whole(), lanes_.order_);
      if (is_sound) planner.plan_next();
    } catch (const Error&) {
      is_sound = false;
    }
    if (is_sound) lanes_.size_.planned(batch, planner.size_bytes(), lanes_.budget_.plan_bytes);
    table_claims_ = is_sound && !planner.has_more() ? std::vector<plan::Claim>{} : table_claims(batch);
    if (lanes_.count_ > 1)
      ticket_->footprint.add(table_claims_.empty() ? planner.plan().claims() : table_claims_);
    turns_.publish(*ticket_);
    return is_sound;
  }

  void send_early_then_late() {
    plan::Planner& planner = committer_.planner();
    replica::Writer& writer = committer_.writer();
    auto earlier = turns_.earlier_than(*ticket_);
    const auto must_wait = [&](std::span<const plan::Claim> claims) {
      return std::ranges::any_of(*earlier,
                                 [&](const auto& ticket) { return ticket->footprint.conflicts(claims); });
    };
    if (!earlier || must_wait(table_claims_)) {
      turns_.await(*ticket_, false);
      earlier.emplace();
    }
    ran_ahead_ = !earlier->empty();
    committer_.begin(*ticket_->batch, ticket_->batch->whole());

    std::span<const Operation> rest = planner.plan().operations();
    if (planner.has_more()) {
      for (; planner.has_more(); rest = planner.plan().operations()) {
        writer.send(rest);
        planner.plan_next();
      }
      writer.send(std::exchange(rest, {}));
    } else if (ran_ahead_) {
      const std::span<Operation> all = planner.plan().operations();
      std::size_t early = 0;
      late_.clear();
      held_back_.clear();
      for (const Operation& operation : all) {
        const std::span<const plan::Claim> claims = planner.plan().claims_of(operation);
        const bool is_late = must_wait(claims) || held_back_.conflicts(claims);
        if (is_late) held_back_.add(claims);
        (is_late ? late_.emplace_back() : all[early++]) = operation;
      }
      writer.send(all.first(early));
      rest = late_;
    }
    turns_.await(*ticket_, true);
    writer.send(rest);
  }

  Lanes& lanes_;
  std::size_t number_;
  Turns& turns_;
  Committer committer_;
  std::shared_ptr<Turns::Ticket> ticket_;
  std::vector<plan::Claim> table_claims_;  // in place of the plan's, if there is more than one plan
  std::vector<Operation> late_;
  plan::Footprint held_back_;
  bool ran_ahead_ = false;
  std::optional<Turns::Clock::time_point> busy_since_;
  Turns::Clock::duration busy_time_{};
};

Lanes::Lanes(const Destination& destination, const Job& job)
    : destination_{destination},
      job_{job},
      budget_{job},
      order_{job.plain ? Order::as_logged : Order::merged},
      count_{job.plain ? 1 : job.workers},
      turns_{count_},
      size_{std::min(budget_.batch_bytes, destination.settings.most_transaction_bytes / 4), count_} {
  // Connecting is the last thing that can go wrong before the first row, so the first lane does it here.
  const auto start = [this](std::shared_ptr<Lane> lane) {
    threads_.emplace_back([this, number = threads_.size(), lane = std::move(lane)]() mutable {
      try {
        if (!lane) lane = std::make_shared<Lane>(*this, number);
        lane->run();
      } catch (const Turns::Ended&) {
        lane.reset();  // closing its session rolls back what it had sent
      } catch (...) {
        turns_.end(std::current_exception());
        lane.reset();
      }
    });
  };
  start(std::make_shared<Lane>(*this, 0));
  while (threads_.size() < count_) start(nullptr);
}

Lanes::~Lanes() { turns_.end(); }

std::unique_ptr<Batch> Lanes::empty_batch() {
  std::unique_ptr<Batch> batch = turns_.take_spare();
  batch->clear(budget_.batch_bytes);
  return batch;
}

void Lanes::submit(std::unique_ptr<Batch> batch) {
  size_.submitted(*batch);
  turns_.add(std::move(batch));
}

}  // namespace rowcast::run
