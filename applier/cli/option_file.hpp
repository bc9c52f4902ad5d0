#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rowcast::cli {

struct FileOption {
  std::string group;  // in lower case; empty before the first
  std::string name;   // in lower case, with hyphens for underscores
  std::optional<std::string> value;
  std::string place;  // file:line
};

// Reads a file in the syntax of my.cnf, with those that it includes. Throws Failure, which quotes no value.
// With `if_readable`, a file that is absent or closed to this user gives nothing, as in the mysql client.
[[nodiscard]] std::vector<FileOption> read_option_file(const std::string& path, bool if_readable = false);

// Whether an option that is a switch is on. Throws Failure.
[[nodiscard]] bool is_on(const FileOption& option);

}  // namespace rowcast::cli
