#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "log/log_file.hpp"
#include "log/log_list.hpp"
#include "log/stream.hpp"

namespace rowcast::log {
namespace {

namespace fs = std::filesystem;
using Read = LogFile::Read;

// A network file system reports no changes, so a follower also looks this often.
constexpr std::chrono::milliseconds look_again{100};

std::optional<LogHead> read_head(const std::string& path) {
  std::error_code error;
  if (path == "-" || !fs::is_regular_file(path, error)) return std::nullopt;
  try {
    LogFile file{path};
    LogHead head;
    Bytes event;
    if (file.next(event, {}) != Read::magic) return std::nullopt;
    while (file.next(event, {}) == Read::event && head.add(event)) {
    }
    return head;
  } catch (const std::runtime_error&) {
    return std::nullopt;  // if the log is needed, reading it reports the fault, in its turn
  }
}

std::uint64_t size_of(const std::string& path) {
  std::error_code error;
  const std::uint64_t size = fs::file_size(path, error);
  return error ? 0 : size;
}

// Left to the reader, an older log after a newer one would pass for done.
void check_order(const std::vector<std::string>& logs) {
  for (std::size_t index = 1; index < logs.size(); ++index) {
    const auto earlier = log_number(logs[index - 1]);
    const auto later = log_number(logs[index]);
    if (!earlier || !later || *earlier <= *later) continue;
    const std::optional<LogHead> first = read_head(logs[index - 1]);
    const std::optional<LogHead> second = read_head(logs[index]);
    if (first && second && first->format.server_id == second->format.server_id &&
        (first->format.created >= second->format.created ||
         fs::path{logs[index - 1]}.stem() == fs::path{logs[index]}.stem())) {
      throw Stop{fmt::format("the logs are out of order: {} comes before {}", logs[index - 1], logs[index]),
                 "give them from the oldest to the newest"};
    }
  }
}

class FileStream final : public Stream {
 public:
  FileStream(std::vector<std::string> logs, std::string index, bool follow, bool survey,
             const Progress& progress)
      : logs_{std::move(logs)},
        index_{std::move(index)},
        follow_{follow},
        progress_{progress},
        changes_{follow ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1} {
    if (survey) return;
    check_order(logs_);
    std::vector<std::string> names;
    std::ranges::transform(logs_, std::back_inserter(names), log_name);
    start_ = choose_start(names, progress, [this](std::size_t log) { return read_head(logs_[log]); });
    next_log_ = start_.log;
  }

  Step next(Bytes& event, Deadline deadline) override {
    while (true) {
      if (!log_) {
        if (next_log_ == logs_.size()) return Step::end;
        open(logs_[next_log_++]);
      }
      offset_ = log_->offset();
      switch (log_->next(event, deadline)) {
        case Read::event:
          if (start_.holds_position) skip_done(event);
          return Step::event;
        case Read::magic: announce_file(); return Step::file;
        case Read::idle: return Step::idle;
        case Read::end:
          if (!follow_ || next_log_ < logs_.size() || !log_->is_regular()) {
            close();
          } else if (!find_successor() && !wait_for_change(deadline)) {
            return Step::idle;
          }
      }
    }
  }

  [[nodiscard]] std::optional<std::uint64_t> unread_bytes() const override {
    if (!log_) return 0;
    if (!log_->is_regular()) return std::nullopt;
    if (later_bytes_.size() <= logs_.size()) {
      later_bytes_.assign(logs_.size() + 1, 0);
      for (std::size_t log = logs_.size(); log-- > next_log_;)
        later_bytes_[log] = later_bytes_[log + 1] + size_of(logs_[log]);
    }
    return later_bytes_[next_log_] + std::max(size_of(path_), log_->offset()) - log_->offset();
  }

 private:
  void open(const std::string& path) {
    std::error_code error;
    if (path != "-" && !fs::exists(path, error) && !error) {
      throw Stop{fmt::format("gap in the log: {} is listed, but missing", path),
                 "restore it, if it was purged"};
    }
    log_.emplace(path);
    path_ = path;
    logs_in_file_ = 0;
    file_.path = path == "-" ? "standard input" : path;
    if (!follow_) return;
    if (watch_ >= 0) inotify_rm_watch(changes_.get(), watch_);
    watch_ = inotify_add_watch(changes_.get(), path.c_str(), IN_MODIFY | IN_CLOSE_WRITE);
  }

  void announce_file() {
    file_.name = logs_in_file_++ == 0 && log_->is_regular() ? log_name(path_) : "stdin";
    file_.resume_offset = 0;
    file_.after_torn_file = std::exchange(torn_, false);
  }

  void skip_done(Bytes& first_event) {
    start_.holds_position = false;
    format_description_ = first_event;
    first_event = format_description_;
    if (log_->skip_done(progress_)) file_.resume_offset = log_->offset();
  }

  void close() {
    if (!log_->has_started()) throw Failure{fmt::format("{} is not a binary log: it is empty", file_.path)};
    torn_ = log_->has_unread_bytes();
    log_.reset();
  }

  // The present file is then read once more: it may have grown before its successor appeared.
  bool find_successor() {
    const bool gone = log_->is_gone();
    if (const auto number = log_number(path_)) {
      std::error_code error;
      const std::string sibling = neighbour_log(path_, 1);
      if (fs::exists(sibling, error)) {
        logs_.push_back(sibling);
      } else if (!index_.empty() && (gone || index_has_changed())) {
        std::ranges::copy_if(read_index(index_), std::back_inserter(logs_),
                             [&](const std::string& log) { return log_number(log) > number; });
      }
    }
    if (next_log_ < logs_.size()) return true;
    if (!gone) return false;
    throw Stop{fmt::format("{} was removed, replaced or cut short while it was being followed", path_),
               "run the same command again: it checks the log against the position"};
  }

  // A server swaps in a new index, so for a moment there may be none.
  bool index_has_changed() {
    std::error_code error;
    const fs::file_time_type written = fs::last_write_time(index_, error);
    return !error && std::exchange(index_written_, written) != written;
  }

  // Returns false once the deadline has passed.
  bool wait_for_change(Deadline deadline) {
    const Deadline now = std::chrono::steady_clock::now();
    if (now >= deadline || interrupted()) return false;
    // A closed log changes no more, and its successor is due at any moment.
    const bool changed = wait_to_read(changes_.get(), std::min(deadline, now + pause_));
    pause_ = changed ? std::chrono::milliseconds{1} : std::min(2 * pause_, look_again);
    std::array<char, 4096> reports{};
    while (changed && read(changes_.get(), reports.data(), reports.size()) > 0) {
    }
    return true;
  }

  std::vector<std::string> logs_;
  const std::string index_;
  const bool follow_;
  const Progress& progress_;
  StartingPoint start_;
  std::size_t next_log_ = 0;
  mutable std::vector<std::uint64_t> later_bytes_;  // in each log and all after it
  std::optional<LogFile> log_;
  std::string path_;
  std::size_t logs_in_file_ = 0;
  std::string format_description_;
  Descriptor changes_;
  int watch_ = -1;
  std::chrono::milliseconds pause_{1};
  fs::file_time_type index_written_;
};

}  // namespace

std::unique_ptr<Stream> stream_files(std::vector<std::string> logs, const std::string& index, bool follow,
                                     bool survey, const Progress& progress) {
  return std::make_unique<FileStream>(std::move(logs), index, follow, survey, progress);
}

}  // namespace rowcast::log
