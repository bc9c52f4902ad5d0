#include "log/stream.hpp"

#include "log/gtid_event.hpp"

namespace rowcast::log {

bool LogHead::add(Bytes raw) {
  Event event = Event::parse(raw);
  if (event.type == EventType::format_description && format.created == 0) {
    format = Format::parse(event);
    return true;
  }
  if (event.type == EventType::previous_gtids || event.type == EventType::gtid_list) {
    if (format.checksums) event.verify_checksum();
    history = read_history(event);
  }
  return event.type == EventType::start_encryption && event.has(Event::ignorable_flag);
}

StartingPoint choose_start(const std::vector<std::string>& names, const Progress& progress,
                           const std::function<std::optional<LogHead>(std::size_t)>& read_head) {
  if (const SourceFile* const file = progress.file().get()) {
    for (std::size_t log = 0; log < names.size(); ++log) {
      if (names[log] != file->name && names[log] != file->relay) continue;
      const std::optional<LogHead> head = read_head(log);
      if (!head) continue;
      if (names[log] == file->relay) return {log};
      // Another log of the same name is a stop, and the reader needs it before any other to say so.
      if (file->created == 0 || file->server_id == head->format.server_id) return {log, !head->format.relay};
    }
  }
  if (!progress.goes_by_gtids() || progress.gtids().empty()) return {};

  // The last log whose history is done. Earlier ones with the same history may hold transactions without
  // GTIDs.
  StartingPoint start;
  std::optional<GtidSet> history;
  for (std::size_t log = names.size(); log-- > 0;) {
    const std::optional<LogHead> head = read_head(log);
    const bool done =
        head && !head->format.relay && head->history && progress.gtids().contains(*head->history);
    if (history && (!done || head->history != history)) break;
    if (!done) continue;
    history = head->history;
    start.log = log;
  }
  return start;
}

bool bears_seal(Bytes raw, const Progress& progress) {
  if (raw.size() < header_bytes) return false;
  const Event event = Event::parse(raw);
  return event.size == raw.size() && Seal{event.size, event.crc()} == progress.seal();
}

}  // namespace rowcast::log
