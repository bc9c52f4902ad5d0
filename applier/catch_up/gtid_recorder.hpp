#pragma once

#include "replica/recorder.hpp"

namespace rowcast::catch_up {

// A transaction that only the native applier can take. The run ends before it, and that applier goes on.
class LeftToNative : public Stop {
 public:
  LeftToNative(const log::Place& place, std::string_view what)
      : Stop{fmt::format("at {}: catch-up leaves {} to the native applier", to_string(place), what),
             "once the SQL thread is past it, catch-up can be run again"} {}
};

// The position is a row in the same transaction, as for `apply`.
class RowRecorder : public replica::Recorder {
 public:
  // With `gtids`, the hand-back goes by GTIDs of that flavor, so every transaction needs one.
  RowRecorder(replica::Checkpoint& checkpoint, std::optional<schema::Flavor> gtids)
      : Recorder{checkpoint}, gtids_{gtids} {}

  using Recorder::admit;
  void admit(const log::Transaction& transaction) const override;

 private:
  std::optional<schema::Flavor> gtids_;
};

// Commits each batch under one of its own GTIDs, so that the replica's log gets the rows and no GTID of the
// replica's. The position cannot be in that transaction: it would be logged too. So it is stored unlogged
// beforehand, as pending, and counts as soon as the server has that GTID.
class GtidRecorder final : public RowRecorder {
 public:
  // Finishes what an earlier run left pending. `control` is unlogged, and `logged` is for new sessions.
  GtidRecorder(replica::Checkpoint& checkpoint, schema::Flavor flavor, const client::Endpoint& control,
               client::Endpoint logged, const replica::Lease& lease);

  void admit(const log::Transaction& transaction) const override;
  void admit(const plan::ReplicaTable& table, const log::Place& place) const override;
  [[nodiscard]] bool may_share_commit(const log::Place& earlier, const log::Place& later) const override {
    return earlier.gtid.domain == later.gtid.domain;
  }
  [[nodiscard]] std::string preamble(const plan::Batch& batch, plan::Batch::Range range) const override;
  [[nodiscard]] std::string preamble(const log::Place& place) const override;
  void commit(client::Connection& session, const plan::Batch& batch, plan::Batch::Range range,
              const log::Progress& progress) override;

 private:
  [[nodiscard]] const log::Place* marker_of(const plan::Batch& batch, plan::Batch::Range range) const;
  [[nodiscard]] bool has_committed(const log::GtidSet& marker);
  void recover();
  void finish(const log::GtidSet& gtids, const log::Progress& progress, std::uint32_t source_time);
  void commit_empty(const log::GtidSet& gtids);

  client::Connection unlogged_;
  client::Endpoint logged_;
  bool is_mariadb_;
  std::vector<std::unique_ptr<client::Connection>> fillers_;
};

}  // namespace rowcast::catch_up
