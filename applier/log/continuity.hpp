#pragma once

#include <memory>
#include <optional>
#include <string>

#include "log/progress.hpp"

namespace rowcast::log {

// Holds the input against the progress. It decides which transactions are done, and lets none through until
// positions or GTIDs prove that nothing is missing before it. Its methods throw Stop where something is.
class Continuity {
 public:
  enum class Start : std::uint8_t {
    given,    // a checkpoint or an option: the input must connect to it
    replica,  // the replica's GTIDs, which count only if they have to do with this source
  };
  // What is known of the log before the one that the input arrives in.
  enum class Before : std::uint8_t {
    unknown,
    ended,    // it was read to its end, with no event that closes it, and the server then started anew
    vouched,  // the source itself went on from it
  };

  // A survey checks nothing, and passes over only what the start covers.
  Continuity(Progress start, Start kind, bool survey);

  // The input goes on at this place, which need not be where it was.
  void arrive(std::shared_ptr<const SourceFile> file, std::uint64_t offset, Before before = Before::unknown);
  // The GTIDs logged before this place: all of them at the head of a binary log, else some.
  void learn_history(const GtidSet& history, bool whole);
  // An event outside any transaction; one that closes the file is a rotate or a stop.
  void pass(std::uint64_t end, bool closes = false);
  // An event of a transaction that started before the input.
  void pass_tail(std::uint64_t end, Seal seal);

  // Whether the transaction that starts here is done. `finish` follows if it turns out whole.
  [[nodiscard]] bool is_done(const Gtid& gtid, std::uint64_t start);
  void finish(const Place& place, bool done);
  void end_input();

  [[nodiscard]] bool is_behind() const { return standing_ == Standing::behind; }
  [[nodiscard]] bool is_level() const { return standing_ == Standing::level; }
  [[nodiscard]] const Progress& progress() const { return progress_; }

 private:
  enum class Standing : std::uint8_t {
    behind,    // the input has not reached the position
    level,     // the position moves with the input
    follows,   // at the head of the very next log
    presumed,  // likewise, unless GTIDs show that the log before was cut short
    bridged,   // no GTID is missing, but transactions without one might be
    adrift,    // nothing connects the two yet
  };
  using Relation = Progress::Relation;

  void become_level(std::uint64_t offset);
  void catch_up(std::uint64_t offset);
  void connect(const Gtid& gtid, std::uint64_t start);
  void require_predecessors(const Gtid& gtid);
  void require_history(const GtidSet& history);
  void adopt(const GtidSet& history);
  [[nodiscard]] bool is_covered(const Gtid& gtid) const;
  [[nodiscard]] bool starts_by_option() const;
  [[noreturn]] void stop_at_gap(std::uint64_t offset, const std::string& missing = {}) const;
  [[noreturn]] void stop_at_other_log(const std::string& sign) const;

  Progress progress_;
  const Progress start_;
  const Start kind_;
  const bool survey_;
  std::shared_ptr<const SourceFile> file_;
  std::uint64_t arrival_ = 0;
  Relation relation_ = Relation::unrelated;
  Standing standing_ = Standing::adrift;
  bool seal_due_ = false;                   // the input is yet to pass the checkpoint's last transaction
  bool lost_tail_ = false;                  // it has had the tail of a transaction that may not be done
  bool passing_ = false;                    // MariaDB's last GTID was done, and more of its domain are
  bool met_start_ = false;                  // a survey has come to the log that its start position is in
  std::optional<GtidSet> partial_history_;  // since the input was last level
};

}  // namespace rowcast::log
