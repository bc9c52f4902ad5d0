#pragma once

#include <chrono>

#include "client/connection.hpp"
#include "log/gtid.hpp"

namespace rowcast::verify {

// Where the source's log ends at one moment.
struct SourceMoment {
  std::uint32_t server_id = 0;
  std::string file;  // empty if the account may not ask
  std::uint64_t offset = 0;
  log::GtidSet gtids;

  bool operator==(const SourceMoment&) const = default;
};

[[nodiscard]] SourceMoment read_moment(client::Connection& source);

enum class Arrival : std::uint8_t { arrived, late, never };  // never: nothing is applying

// Waits until the replica has all that the source had at that moment. It is `late` after `patience`.
[[nodiscard]] Arrival await_replica(client::Connection& replica, const SourceMoment& moment,
                                    std::chrono::duration<double> patience);

}  // namespace rowcast::verify
