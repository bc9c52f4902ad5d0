#pragma once

#include <string>
#include <vector>

// From the paths that an operator gives to the logs that they stand for. Both functions throw Failure.
namespace rowcast::log {

struct LogList {
  std::vector<std::string> logs;
  std::string index;  // the last path, if it is an index
};

// Puts each index's logs in its place. A log counts once, so `binlog.*` may take in the index too.
[[nodiscard]] LogList list_logs(const std::vector<std::string>& paths);

[[nodiscard]] std::vector<std::string> read_index(const std::string& path);

// The last part of a path.
[[nodiscard]] std::string log_name(const std::string& path);

}  // namespace rowcast::log
