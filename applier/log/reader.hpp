#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/endpoint.hpp"
#include "log/transaction.hpp"

namespace rowcast::log {

struct Input {
  std::vector<std::string> paths;  // binary logs, relay logs, index files, or "-"
  std::optional<client::Endpoint> source;
  bool follow = false;
  std::string first_source_log;  // what the first relay log is a part of, in case it does not say
};

// The options of the same names, as typed; empty where not given.
struct Range {
  std::string start_position;
  std::string start_gtids;
  std::string stop_position;
  std::string stop_gtids;
  std::string stop_datetime;
};

struct ReaderOptions {
  Input input;
  Range range;
  std::optional<Progress> checkpoint;  // it outranks the start options
  GtidSet replica_gtids;               // what the replica has executed, for a start with neither
  std::size_t transaction_bytes = std::size_t{64} << 20;  // a larger transaction goes to a spool
  // For a look at a log, never for applying it: logs need not connect, and what would be a Stop is a warning.
  bool survey = false;
  // Whether the caller will pass over this transaction, so that it needs no Stop for what it holds.
  std::function<bool(const Place&)> is_skipped;
};

// Turns the input into whole transactions, and passes over those that are done.
class Reader {
 public:
  enum class Result : std::uint8_t { transaction, idle, end };

  explicit Reader(const ReaderOptions& options);
  ~Reader();

  // Fills the transaction, with its rows in the arena. `idle` means that no whole transaction came within
  // `patience`; the caller may bring another arena next time. Throws Failure for damaged input, and Stop for
  // a gap, an incident or a change in statement format; what was returned before is sound.
  Result next(Transaction& transaction, Arena& arena, std::chrono::milliseconds patience);

  // Covers every transaction returned so far, and nothing of a later one.
  [[nodiscard]] const Progress& progress() const;
  // See Stream.
  [[nodiscard]] std::optional<std::uint64_t> unread_bytes() const;
  [[nodiscard]] bool is_cut_off() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rowcast::log
