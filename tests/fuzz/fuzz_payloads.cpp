// The body of MySQL's compressed transaction, and the compressed part of one of MariaDB's events.
#include "fuzz.hpp"
#include "log/inflate.hpp"

using namespace rowcast::log;

void fuzz(std::string_view input) {
  static PayloadReader payload;  // used again after a fault, as it may be in `dump`
  may_refuse<Damage>([&] {
    payload.open(input);
    while (const std::optional<Event> event = payload.next()) require(event->raw.size() == event->size);
  });
  may_refuse<Damage>([&] { require(Inflater{}.inflate(input).size() <= most_event_bytes); });
}
