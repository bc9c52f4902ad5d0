#pragma once

#include <string>
#include <string_view>

namespace rowcast {

// Text from a log, a schema or a server, made safe for one line of a terminal: control characters and bytes
// that are not UTF-8 become \xNN.
[[nodiscard]] std::string printable(std::string_view text);

// One line on standard error. Any thread may call it.
void warn(std::string_view message);

}  // namespace rowcast
