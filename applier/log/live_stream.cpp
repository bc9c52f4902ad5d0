#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "base/interrupt.hpp"
#include "base/terminal.hpp"
#include "log/live_log.hpp"
#include "log/stream.hpp"

namespace rowcast::log {
namespace {

using std::chrono::milliseconds;

constexpr std::size_t most_queued_bytes = std::size_t{1} << 20;
constexpr milliseconds first_pause{50};
constexpr milliseconds longest_pause{2000};
constexpr std::chrono::seconds longest_outage{60};  // a follower waits for ever

// One connection's events. The client library can only block, so a thread reads them into a queue.
class Fetcher {
 public:
  explicit Fetcher(std::unique_ptr<LogDump> dump) : dump_{std::move(dump)}, thread_{[this] { run(); }} {}
  Fetcher(const Fetcher&) = delete;
  Fetcher& operator=(const Fetcher&) = delete;

  ~Fetcher() {
    {
      const std::lock_guard lock{mutex_};
      abandoned_ = true;
    }
    changed_.notify_all();
    dump_->cut();
    thread_.join();
  }

  // Replaces `events` with whole events. Throws what the connection threw, after the events before it.
  Stream::Step take(std::string& events, Deadline deadline) {
    events.clear();
    if (events.capacity() > 4 * most_queued_bytes) events.shrink_to_fit();
    std::unique_lock lock{mutex_};
    if (!changed_.wait_until(lock, deadline, [this] { return !queued_.empty() || ended_; }))
      return Stream::Step::idle;
    if (queued_.empty() && failure_) std::rethrow_exception(failure_);
    if (queued_.empty()) return Stream::Step::end;
    events.swap(queued_);
    changed_.notify_all();
    return Stream::Step::event;
  }

 private:
  void run() {
    std::exception_ptr failure;
    try {
      while (const std::optional<Bytes> event = dump_->next()) {
        std::unique_lock lock{mutex_};
        changed_.wait(lock, [this] { return queued_.size() < most_queued_bytes || abandoned_; });
        if (abandoned_) return;
        const bool was_empty = queued_.empty();
        queued_ += *event;
        lock.unlock();
        if (was_empty) changed_.notify_all();
      }
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock{mutex_};
    failure_ = failure;
    ended_ = true;
    changed_.notify_all();
  }

  std::unique_ptr<LogDump> dump_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::string queued_;
  std::exception_ptr failure_;
  bool ended_ = false;
  bool abandoned_ = false;
  std::thread thread_;
};

// The source's logs are read like files: GTIDs pick the log, and the same continuity checks it.
class LiveStream final : public Stream {
 public:
  LiveStream(client::Endpoint source, bool follow, const Progress& progress)
      : sources_{std::move(source)}, source_{sources_}, follow_{follow}, progress_{progress} {
    file_.live = true;
    connect();
  }

  Step next(Bytes& event, Deadline deadline) override {
    while (unread_.empty()) {
      if (has_reached_end()) return Step::end;
      try {
        if (!fetcher_ && !reconnect(deadline)) return Step::idle;
        const Step step = fetcher_->take(events_, deadline);
        if (step == Step::idle) return step;
        if (step == Step::end) lose_connection("it ended the stream");
        unread_ = events_;
      } catch (const client::ServerError& error) {
        if (!error.is_disconnect()) throw_log_error(source_, error);
        lose_connection(error.what());
      }
    }
    if (has_reached_end()) return Step::end;
    const Event header = Event::parse(unread_);
    event = unread_.substr(0, header.size);
    unread_.remove_prefix(header.size);
    if (is_announcement(header)) return start_file(Rotation::parse(Event::parse(event)));
    offset_ = next_offset_;
    if (header.type == EventType::format_description && file_.resume_offset != 0) {
      next_offset_ = file_.resume_offset;
    } else {
      next_offset_ = end_offset(header, offset_);
    }
    return Step::event;
  }

  [[nodiscard]] std::optional<std::uint64_t> unread_bytes() const override {
    std::uint64_t bytes = 0;
    for (auto log = std::ranges::find(logs_, file_.name, &ListedLog::name); log != logs_.end(); ++log)
      bytes += log->size;
    return bytes - std::min(bytes, next_offset_);
  }

  [[nodiscard]] bool is_cut_off() const override { return !fetcher_; }

 private:
  void connect() {
    source_ = choose_source(sources_, progress_.file() ? progress_.file()->server_id : 0);
    auto connection = std::make_unique<LogDump>(source_);
    const std::vector<ListedLog>& logs = logs_ = connection->list_logs();
    // Another server's logs have other names.
    if (std::exchange(server_id_, connection->server_id()) != connection->server_id()) end_.reset();
    if (!follow_ && !end_) end_ = logs.back();
    std::vector<std::string> names;
    std::ranges::transform(logs, std::back_inserter(names), &ListedLog::name);

    // The log that holds the position needs no look at its head: the reader checks it as it comes.
    const SourceFile* const file = progress_.file().get();
    const bool same_server =
        file != nullptr && (file->created == 0 || file->server_id == connection->server_id());
    const auto held = same_server ? std::ranges::find(logs, file->name, &ListedLog::name) : logs.end();
    if (same_server && log_number(file->name))
      require_position(logs.back(), held != logs.end() ? *held : logs.back());
    const std::string name =
        held != logs.end()
            ? held->name
            : names[choose_start(names, progress_, [&](std::size_t log) { return head_of(names[log]); }).log];

    resume_offset_ = 0;
    if (held != logs.end() && connection->resume(name, progress_, follow_)) {
      resume_offset_ = progress_.sealed_end();
    } else {
      if (connection->has_started()) connection = std::make_unique<LogDump>(source_);
      connection->start(name, follow_);
    }
    fetcher_.emplace(std::move(connection));
    after_break_ = true;
  }

  // A file may be a stale copy, but a source that has less than was done has lost it or begun anew.
  void require_position(const ListedLog& last, const ListedLog& log) const {
    const Progress::Relation relation =
        progress_.relate({.name = log.name, .server_id = progress_.file()->server_id});
    if (relation != Progress::Relation::earlier &&
        (relation != Progress::Relation::same || log.size >= progress_.offset())) {
      return;
    }
    throw Stop{
        fmt::format("the source's log does not hold the position {}: {} ends at offset {}",
                    progress_.position(), log.name, log.size),
        fmt::format("if the log was reset, start a new --channel with --start-position or --start-gtids; its "
                    "newest file is {}",
                    last.name)};
  }

  [[nodiscard]] std::optional<LogHead> head_of(const std::string& name) const {
    LogDump dump{source_};
    dump.start(name, false);
    LogHead head;
    while (const std::optional<Bytes> event = dump.next()) {
      if (!is_announcement(Event::parse(*event)) && !head.add(*event)) break;
    }
    return head;
  }

  bool reconnect(Deadline deadline) {
    while (Deadline::clock::now() < retry_at_) {
      if (Deadline::clock::now() >= deadline || interrupted()) return false;
      std::this_thread::sleep_until(std::min({deadline, retry_at_, Deadline::clock::now() + first_pause}));
    }
    connect();
    inform(fmt::format("reading from {} again", to_string(source_)));
    return true;
  }

  void lose_connection(std::string_view why) {
    const Deadline now = Deadline::clock::now();
    if (fetcher_) warn(fmt::format("lost the source {}: {}; trying again", to_string(source_), why));
    // Connections that bring nothing new are one outage.
    if (progress_.position() != lost_position_ || now > retry_at_ + longest_outage) {
      lost_position_ = progress_.position();
      lost_at_ = now;
      pause_ = first_pause;
    }
    if (!follow_ && now - lost_at_ > longest_outage) {
      throw Failure{
          fmt::format("the source {} has been out of reach for a minute: {}", to_string(source_), why),
          "run the same command again when it is back"};
    }
    fetcher_.reset();
    retry_at_ = now + pause_;
    pause_ = std::min(2 * pause_, longest_pause);
  }

  Step start_file(const Rotation& rotation) {
    file_.name = rotation.file;
    file_.path = fmt::format("{} of {}", file_.name, to_string(source_));
    file_.resume_offset = std::exchange(resume_offset_, 0);
    file_.after_break = std::exchange(after_break_, false);
    next_offset_ = log_magic.size();
    return Step::file;
  }

  [[nodiscard]] bool has_reached_end() const {
    if (!end_ || after_break_ || next_offset_ <= log_magic.size()) return false;
    return file_.name == end_->name ? next_offset_ >= end_->size
                                    : log_number(file_.name) > log_number(end_->name);
  }

  const client::Endpoint sources_;
  client::Endpoint source_;  // the one in use
  std::uint32_t server_id_ = 0;
  std::vector<ListedLog> logs_;
  const bool follow_;
  const Progress& progress_;
  std::optional<ListedLog> end_;
  std::optional<Fetcher> fetcher_;
  std::string events_;
  Bytes unread_;
  std::uint64_t next_offset_ = 0;
  std::uint64_t resume_offset_ = 0;
  bool after_break_ = false;
  std::string lost_position_;
  Deadline lost_at_;
  Deadline retry_at_;
  milliseconds pause_ = first_pause;
};

}  // namespace

std::unique_ptr<Stream> stream_source(const client::Endpoint& source, bool follow, const Progress& progress) {
  try {
    return std::make_unique<LiveStream>(source, follow, progress);
  } catch (const client::ServerError& error) {
    throw_log_error(source, error);
  }
}

}  // namespace rowcast::log
