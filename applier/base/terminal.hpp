#pragma once

#include <ctime>
#include <span>
#include <string>
#include <string_view>

#include "base/json.hpp"

// What the operator reads. Any thread may write to standard error through this.
namespace rowcast {

// Text from a log, a schema or a server, made safe for one line of a terminal: control characters and bytes
// that are not UTF-8 become \xNN.
[[nodiscard]] std::string printable(std::string_view text);

// Overwrites the password of a URL in the text.
void hide_password(std::span<char> text);

[[nodiscard]] std::string counted(std::uint64_t count, std::string_view noun);  // 1,200 rows
[[nodiscard]] std::string duration_text(double seconds);                        // 2h05m
[[nodiscard]] std::string utc_text(std::time_t time);                           // 2025-03-31T14:30:00Z

// From here on each line of standard error is a JSON object with `time`, `level` and `message`.
void log_as_json();
[[nodiscard]] bool logs_as_json();

// One line. `fields` are more members for its JSON form, and hold the advice if there is any.
void say(std::string_view level, std::string_view message, JsonObject fields = {});
inline void inform(std::string_view message) { say("info", message); }
inline void warn(std::string_view message) { say("warning", message); }
void say_with_advice(std::string_view level, std::string_view message, std::string_view advice);

// The terminal's last line, which each call replaces and other lines go above. Empty removes it.
void show_status_line(std::string_view line);

}  // namespace rowcast
