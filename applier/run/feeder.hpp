#pragma once

#include "replica/statement_runner.hpp"
#include "run/binder.hpp"
#include "run/sink.hpp"

namespace rowcast::run {

// Reads the log and fills batches. Whatever must happen in log order and on one thread happens here: binding
// tables, DDL, and holding XA transactions.
class Feeder {
 public:
  // A dry run has no `statements`.
  Feeder(const Job& job, const replica::Stored& stored, ReplicaCatalog& replica, typeconv::Policy policy,
         Sink& sink, replica::StatementRunner* statements, Summary& summary);

  // Returns at the end of the input, or when interrupted. Before it throws, all that came earlier is applied.
  void run(log::Reader& reader);

 private:
  void take(const log::Progress& progress);
  [[nodiscard]] bool is_skipped() const;
  void take_statement(const log::LoggedStatement& logged);
  void prepare_for(const schema::Statement& statement);
  void run_statement(const log::LoggedStatement& logged, const schema::Statement& statement);
  void follow(const schema::Statement& statement);
  void follow_skipped(const log::LoggedStatement& logged);
  void drop_rows();
  void take_xa_step();
  void append(const log::Progress& progress);
  void submit_earlier();
  void submit();
  void finish(const log::Progress& progress);

  const Job& job_;
  Budget budget_;
  ReplicaCatalog& replica_;
  SourceCatalog source_;
  Binder binder_;
  typeconv::Policy policy_;
  Sink& sink_;
  replica::StatementRunner* statements_;
  Summary& summary_;

  log::Transaction transaction_;
  std::vector<plan::StateWrite> writes_;  // the transaction's
  std::unique_ptr<plan::Batch> batch_;
  std::string submitted_progress_;
  std::map<std::string, std::shared_ptr<const log::Spool>> prepared_;
};

}  // namespace rowcast::run
