// A GTID set as text and as a log's head has it, and a stored position.
#include "base/error.hpp"
#include "fuzz.hpp"
#include "log/gtid_event.hpp"
#include "log/progress.hpp"

using namespace rowcast;
using log::GtidSet;

void fuzz(std::string_view input) {
  static const GtidSet other = GtidSet::parse("3e11fa47-71ca-11e1-9e33-c80aa9429562:3-7:20:tag:1-4");
  may_refuse<Failure>([&] {
    GtidSet set = GtidSet::parse(input);
    require(GtidSet::parse(to_string(set)) == set);
    const GtidSet missing = other.lacking(set);
    require(set.contains(missing));
    set.add(other);
    require(set.contains(other) && set.contains(missing));
  });
  may_refuse<Failure>([&] { std::ignore = log::Progress::deserialize(input).serialize(); });
  for (const log::EventType type : {log::EventType::previous_gtids, log::EventType::gtid_list})
    may_refuse<log::Damage>(
        [&] { std::ignore = to_string(log::read_history({.body = input, .type = type})); });
}
