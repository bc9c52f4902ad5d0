#pragma once

#include "replica/statement_runner.hpp"
#include "run/binder.hpp"
#include "run/sink.hpp"
#include "run/throttle.hpp"

namespace rowcast::run {

// Reads the log and fills batches. Whatever must happen in log order and on one thread happens here: binding
// tables, DDL, and holding XA transactions.
class Feeder {
 public:
  // What a dry run lacks.
  struct Writing {
    replica::StatementRunner* statements = nullptr;
    const replica::Recorder* recorder = nullptr;
    std::vector<replica::NativeChannel> rivals;  // they may apply the same log
  };

  Feeder(const Job& job, const replica::Stored& stored, ReplicaCatalog& replica, typeconv::Policy policy,
         Sink& sink, log::Reader& reader, Writing writing, Summary& summary);

  // Returns at the end of the input, or when interrupted. Before it throws, all that came earlier is applied.
  void run();

 private:
  // A statement of the log in the source's names and in the replica's.
  struct Statement {
    Statement(const log::LoggedStatement& logged, const plan::Filter& filter)
        : source{logged.parse()}, text{filter.rewritten(logged)}, replica{text.parse()} {}
    schema::Statement source;
    log::LoggedStatement text;
    schema::Statement replica;
  };

  void take();
  void skip();
  void take_statement(const log::LoggedStatement& logged);
  void prepare_for(const Statement& statement);
  void run_statement(const Statement& statement);
  void follow(const Statement& statement, SourceCatalog::OnReplica on_replica);
  void follow_only(const log::LoggedStatement& logged, const SourceCatalog::OnReplica& on_replica);
  void drop_rows();
  void take_xa_step();
  void append();
  void start_new_batch();
  void submit();
  void hand_over(std::unique_ptr<plan::Batch> batch);
  void finish();

  const Job& job_;
  Budget budget_;
  ReplicaCatalog& replica_;
  SourceCatalog source_;
  Binder binder_;
  typeconv::Policy policy_;
  Sink& sink_;
  log::Reader& reader_;
  Writing writing_;
  Summary& summary_;
  Throttle throttle_;

  log::Transaction transaction_;
  std::vector<plan::StateWrite> writes_;  // the transaction's
  std::unique_ptr<plan::Batch> batch_;
  std::string submitted_progress_;
  bool has_begun_ = false;
  bool awaits_intent_;  // any commit clears an earlier run's intent, so none may come before its statement
  std::map<std::string, std::shared_ptr<const log::Spool>> prepared_;
};

}  // namespace rowcast::run
