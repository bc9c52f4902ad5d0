#pragma once

#include <string>

#include "check/finding.hpp"

namespace rowcast::check {

[[nodiscard]] std::string format_text(const Report& report, bool in_colour);
[[nodiscard]] std::string format_json(const Report& report);
[[nodiscard]] std::string format_junit(const Report& report);
[[nodiscard]] std::string format_github(const Report& report);  // workflow commands

}  // namespace rowcast::check
