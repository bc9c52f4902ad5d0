#pragma once

#include <thread>

#include "run/batch_size.hpp"
#include "run/committer.hpp"
#include "run/sink.hpp"
#include "run/turns.hpp"

namespace rowcast::run {

// Runs consecutive batches at once, each on its own thread and session, and commits them in log order. A
// batch first sends what no earlier one in flight has a claim on, and the rest when its turn has come.
class Lanes final : public Sink {
 public:
  Lanes(const Destination& destination, const Job& job);
  ~Lanes() override;

  [[nodiscard]] std::unique_ptr<plan::Batch> empty_batch() override;
  [[nodiscard]] bool is_full(const plan::Batch& batch) const override {
    return order_ == plan::Order::as_logged || size_.is_reached(batch);
  }
  void expect(std::uint64_t backlog_bytes) override { size_.expect(backlog_bytes); }
  void submit(std::unique_ptr<plan::Batch> batch) override;
  void drain() override { turns_.drain(); }
  void throw_if_stopped() override { turns_.throw_if_stopped(); }

 private:
  class Lane;

  Destination destination_;
  const Job& job_;
  Budget budget_;
  plan::Order order_;
  std::size_t count_;
  Turns turns_;
  BatchSize size_;
  std::vector<std::jthread> threads_;
};

}  // namespace rowcast::run
