#include "base/terminal.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <atomic>
#include <boost/locale/utf.hpp>
#include <mutex>

namespace rowcast {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

std::atomic<bool> as_json{false};
std::mutex error_mutex;
std::string status_line;

// A closed standard error is no reason to stop applying.
void write(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void write_line(std::string_view line) {
  const std::lock_guard lock{error_mutex};
  write(fmt::format("{}{}\n{}", status_line.empty() ? "" : erase_line, line, status_line));
}

}  // namespace

std::string printable(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string safe;
  for (const char* next = text.begin(); next != text.end();) {
    const char* const start = next;
    const utf::code_point point = utf::utf_traits<char>::decode(next, text.end());
    const bool is_control = point < 0x20 || (point >= 0x7F && point < 0xA0);
    if (is_control || point == utf::illegal || point == utf::incomplete) {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(*start));
      next = start + 1;
    } else {
      safe.append(start, next);
    }
  }
  return safe;
}

void hide_password(std::span<char> text) {
  const std::string_view view{text.data(), text.size()};
  const std::size_t scheme = view.find("://");
  const std::size_t colon = scheme == std::string_view::npos ? scheme : view.find(':', scheme + 1);
  const std::size_t at = view.rfind('@');
  if (at != std::string_view::npos && colon < at)
    std::ranges::fill(text.subspan(colon + 1, at - colon - 1), 'x');
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string duration_text(double seconds) {
  const auto whole = static_cast<std::uint64_t>(std::clamp(seconds, 0.0, 1e12));
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  if (whole < 86400) return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
  return fmt::format("{}d{:02}h", whole / 86400, whole / 3600 % 24);
}

std::string utc_text(std::time_t time) { return fmt::format("{:%FT%TZ}", fmt::gmtime(time)); }

void log_as_json() { as_json = true; }
bool logs_as_json() { return as_json; }

void say(std::string_view level, std::string_view message, JsonObject fields) {
  if (!as_json) {
    return write_line(
        fmt::format("rowcast: {}{}", level == "info" ? "" : fmt::format("{}: ", level), printable(message)));
  }
  write_line(
      fields.add("time", utc_text(std::time(nullptr))).add("level", level).add("message", message).str());
}

void say_with_advice(std::string_view level, std::string_view message, std::string_view advice) {
  say(level, message, advice.empty() ? JsonObject{} : JsonObject{}.add("next", advice));
  if (!as_json && !advice.empty()) say("next", advice);
}

void show_status_line(std::string_view line) {
  const std::lock_guard lock{error_mutex};
  if (line.empty() && status_line.empty()) return;
  status_line = line;
  write(fmt::format("{}{}", erase_line, line));
}

}  // namespace rowcast
