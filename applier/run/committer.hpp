#pragma once

#include "plan/planner.hpp"
#include "replica/recorder.hpp"
#include "replica/writer.hpp"
#include "run/job.hpp"
#include "run/loss_log.hpp"
#include "run/summary.hpp"

namespace rowcast::run {

// What all lanes write to. Only the lane whose turn it is may change any of it.
struct Destination {
  const client::Endpoint& endpoint;
  const replica::Settings& settings;
  const replica::Lease& lease;
  replica::Recorder& recorder;
  LossLog& loss_log;
  Summary& summary;
};

// Gets transactions onto the replica through one session.
class Committer {
 public:
  Committer(const Destination& destination, const Job& job, std::size_t lane,
            std::function<void(bool)> watch);

  [[nodiscard]] plan::Planner& planner() { return planner_; }
  [[nodiscard]] replica::Writer& writer() { return writer_; }

  void begin(const plan::Batch& batch, plan::Batch::Range range, std::size_t alone_from = SIZE_MAX);

  // The rest need every earlier batch to have committed.

  // Ends the open transaction, to which all of the planner's plans have been sent.
  void commit(const plan::Batch& batch, plan::Batch::Range range);
  // The referee. Tries ever plainer ways and ever fewer transactions, so that it commits exactly those before
  // the first that the replica cannot take, and throws that one's error. Returns whether it had to split them
  // though none was at fault, as where a cluster limits the size of a transaction.
  bool settle(const plan::Batch& batch, plan::Order first_try);

 private:
  void settle(const plan::Batch& batch, plan::Batch::Range range, plan::Order first_try);
  void apply_one(const plan::Batch& batch, plan::Batch::Range range);
  void apply_non_transactional(const plan::Batch& batch, plan::Batch::Range range,
                               const schema::TableName& table);
  void attempt(const plan::Batch& batch, plan::Batch::Range range, plan::Order order,
               std::size_t alone_from = SIZE_MAX);
  void send_and_commit(const plan::Batch& batch, plan::Batch::Range range, plan::Order order,
                       std::size_t alone_from);

  Destination destination_;
  plan::Planner planner_;
  replica::Writer writer_;
  bool has_split_ = false;
};

// The first table of these transactions that cannot roll back.
[[nodiscard]] const plan::ReplicaTable* non_transactional_table(const plan::Batch& batch,
                                                                plan::Batch::Range range);

// Whether an error is the same whichever rows are sent, so that there is nothing to narrow down.
[[nodiscard]] bool is_about_session(const Error& error);

}  // namespace rowcast::run
