#include "cli/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <condition_variable>
#include <deque>

#include "base/terminal.hpp"
#include "schema/text.hpp"

namespace rowcast::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto bar_pause = 250ms;
constexpr auto line_pause = 10s;
constexpr auto idle_line_pause = 5min;
constexpr auto rate_window = 10s;

struct Rates {
  double rows_per_second = 0;
  std::optional<double> seconds_left;
};

// Rates over the last few seconds.
class History {
 public:
  Rates add(const Progress& progress) {
    const Clock::time_point now = Clock::now();
    while (samples_.size() > 1 && now - samples_[1].first >= rate_window) samples_.pop_front();
    const auto [then, earlier] = samples_.front();
    samples_.emplace_back(now, progress);
    const double seconds = std::chrono::duration<double>{now - then}.count();
    Rates rates{static_cast<double>(progress.rows - earlier.rows) / seconds};
    const double gained = progress.share_done.value_or(0) - earlier.share_done.value_or(0);
    if (gained > 0) rates.seconds_left = (1 - progress.share_done.value_or(0)) * seconds / gained;
    return rates;
  }

 private:
  std::deque<std::pair<Clock::time_point, Progress>> samples_{{Clock::now(), {}}};
};

std::string describe(const Progress& progress, const Rates& rates) {
  std::vector<std::string> parts;
  if (progress.share_done) parts.push_back(fmt::format("{}%", static_cast<int>(*progress.share_done * 100)));
  if (!progress.waiting_for.empty()) parts.push_back("waiting for " + progress.waiting_for);
  parts.push_back(counted(static_cast<std::uint64_t>(rates.rows_per_second), "row") + "/s");
  if (progress.lag_seconds) parts.push_back("lag " + duration_text(*progress.lag_seconds));
  if (rates.seconds_left) parts.push_back(duration_text(*rates.seconds_left + 1) + " left");
  if (!progress.where.empty()) parts.push_back(progress.where);
  return fmt::format("{}", fmt::join(parts, "  "));
}

void show_bar(const Progress& progress, const Rates& rates) {
  constexpr std::size_t bar_columns = 20;
  constexpr std::size_t usual_columns = 80;
  const auto filled = static_cast<std::size_t>(progress.share_done.value_or(0) * bar_columns);
  std::string line = printable(describe(progress, rates));
  if (progress.share_done) line = fmt::format("[{:<{}}] {}", std::string(filled, '='), bar_columns, line);
  // A line that wraps cannot be replaced.
  winsize size{};
  std::size_t end =
      (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : usual_columns) - 1;
  while (end < line.size() && end > 0 && schema::is_utf8_continuation(line[end])) --end;
  show_status_line(line.substr(0, end));
}

void show_line(const Progress& progress, const Rates& rates) {
  say("info", describe(progress, rates),
      JsonObject{}
          .add("share_done", progress.share_done)
          .add("rows", progress.rows)
          .add("rows_per_second", rates.rows_per_second)
          .add("lag_seconds", progress.lag_seconds)
          .add("seconds_left", rates.seconds_left));
}

void display(const std::stop_token& stop, const std::function<Progress()>& read) {
  const char* const terminal = std::getenv("TERM");
  const bool has_bar = isatty(STDERR_FILENO) == 1 && !logs_as_json() &&
                       (terminal == nullptr || terminal != std::string_view{"dumb"});
  History history;
  Clock::time_point last_line = Clock::now();
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any stopped;
  while (!stopped.wait_for(lock, stop, has_bar ? bar_pause : line_pause,
                           [&] { return stop.stop_requested(); })) {
    const Progress progress = read();
    const Rates rates = history.add(progress);
    const bool is_idle = rates.rows_per_second == 0 && progress.lag_seconds == 0;
    if (has_bar) {
      show_bar(progress, rates);
    } else if (!is_idle || Clock::now() - last_line >= idle_line_pause) {
      show_line(progress, rates);
      last_line = Clock::now();
    }
  }
  show_status_line({});
}

}  // namespace

ProgressDisplay::ProgressDisplay(std::function<Progress()> read) : thread_{display, std::move(read)} {}

}  // namespace rowcast::cli
