#pragma once

#include <string>

namespace rowcast {

// At most the first `most_bytes` of a UTF-8 file, without a byte order mark, and with lines that end in \n or
// \r\n. Throws Failure.
[[nodiscard]] std::string read_text_start(const std::string& path, std::size_t most_bytes);

// The same for a whole file, which must be shorter than that and hold no zero byte.
[[nodiscard]] std::string read_text(const std::string& path, std::size_t most_bytes);

}  // namespace rowcast
