#pragma once

#include "log/event.hpp"
#include "log/gtid.hpp"

// The events that carry GTIDs. Both functions throw Damage.
namespace rowcast::log {

struct GtidEvent {
  Gtid gtid;               // empty for an anonymous one
  bool begins = false;     // MariaDB's stands for BEGIN too
  bool no_effect = false;  // the start or the rollback of MariaDB's two-phase ALTER
};

[[nodiscard]] GtidEvent read_gtid_event(const Event& event);

// What was logged before this point: MySQL's previous GTIDs, or MariaDB's GTID list.
[[nodiscard]] GtidSet read_history(const Event& event);

}  // namespace rowcast::log
