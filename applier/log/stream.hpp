#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/endpoint.hpp"
#include "log/event.hpp"
#include "log/progress.hpp"

namespace rowcast::log {

using Deadline = std::chrono::steady_clock::time_point;

// The file that a stream is in.
struct StreamFile {
  std::string path;  // for messages
  std::string name;
  std::uint64_t resume_offset = 0;  // if not 0, the events after the format description start here
  bool live = false;
  bool after_torn_file = false;  // the file before it ended inside an event
  bool after_break = false;      // it does not go on from the file before: a connection was lost
};

// Raw events, from files or from a server. It starts as near to the progress as it safely can.
class Stream {
 public:
  enum class Step : std::uint8_t { event, file, idle, end };

  virtual ~Stream() = default;
  // An event lasts until the next call. Throws Damage and Error.
  virtual Step next(Bytes& event, Deadline deadline) = 0;

  // As far as is known; nothing for a pipe.
  [[nodiscard]] virtual std::optional<std::uint64_t> unread_bytes() const = 0;
  // Whether `idle` means that the source is out of reach, and not that it has nothing more.
  [[nodiscard]] virtual bool is_cut_off() const { return false; }

  [[nodiscard]] const StreamFile& file() const { return file_; }
  // Where the last event starts in that file.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  [[nodiscard]] bool ends_inside_event() const { return torn_; }

 protected:
  StreamFile file_;
  std::uint64_t offset_ = 0;
  bool torn_ = false;
};

// Both keep a reference to the progress.
[[nodiscard]] std::unique_ptr<Stream> stream_files(std::vector<std::string> logs, const std::string& index,
                                                   bool follow, bool survey, const Progress& progress);
[[nodiscard]] std::unique_ptr<Stream> stream_source(const client::Endpoint& source, bool follow,
                                                    const Progress& progress);

// The events at the head of a log.
struct LogHead {
  Format format;
  std::optional<GtidSet> history;

  // Takes a log's events in order, and returns whether it wants another. Throws Damage.
  bool add(Bytes raw);
};

struct StartingPoint {
  std::size_t log = 0;
  bool holds_position = false;  // it is the binary log that the progress has its position in
};

// The first of these logs that is not known to be wholly done. `read_head` gives nothing for one it cannot
// read.
[[nodiscard]] StartingPoint choose_start(const std::vector<std::string>& names, const Progress& progress,
                                         const std::function<std::optional<LogHead>(std::size_t)>& read_head);

// Whether this is the last event of the last transaction that is done.
[[nodiscard]] bool bears_seal(Bytes raw, const Progress& progress);

}  // namespace rowcast::log
