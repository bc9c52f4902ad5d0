#pragma once

#include "replica/checkpoint.hpp"

namespace rowcast::replica {

// Ties the commit of some transactions to the record that they are done. This way is the usual one: the
// position is a row in the same transaction.
class Recorder {
 public:
  explicit Recorder(Checkpoint& checkpoint) : checkpoint_{checkpoint} {}
  virtual ~Recorder() = default;

  [[nodiscard]] Checkpoint& checkpoint() const { return checkpoint_; }

  // These throw Stop for what cannot be recorded this way.
  virtual void admit(const log::Transaction& /*transaction*/) const {}
  virtual void admit(const plan::ReplicaTable& /*table*/, const log::Place& /*place*/) const {}
  [[nodiscard]] virtual bool may_share_commit(const log::Place& /*earlier*/,
                                              const log::Place& /*later*/) const {
    return true;
  }
  // SQL that a session runs before it begins on these transactions, or on a statement from this place.
  [[nodiscard]] virtual std::string preamble(const plan::Batch& /*batch*/,
                                             plan::Batch::Range /*range*/) const {
    return {};
  }
  [[nodiscard]] virtual std::string preamble(const log::Place& /*place*/) const { return {}; }

  // Commits the session's transaction, which holds their rows. Calls come one at a time, in log order.
  virtual void commit(client::Connection& session, const plan::Batch& batch, plan::Batch::Range range,
                      const log::Progress& progress) {
    checkpoint_.advance(session, progress, batch.source_time(range), batch.writes_of(range));
    session.execute("COMMIT");
    checkpoint_.committed();
  }

 private:
  Checkpoint& checkpoint_;
};

}  // namespace rowcast::replica
