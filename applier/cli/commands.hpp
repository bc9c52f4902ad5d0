#pragma once

#include <string>
#include <vector>

// Each command takes the words after its name, and returns the exit code or throws.
namespace rowcast::cli {

using Arguments = std::vector<std::string>;

constexpr int exit_done = 0;
constexpr int exit_stopped = 1;
constexpr int exit_failed = 2;

int apply(const Arguments& arguments);
int check(const Arguments& arguments);
int dump(const Arguments& arguments);

}  // namespace rowcast::cli
