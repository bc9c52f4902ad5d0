#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "cli/options.hpp"

namespace rowcast::cli {

constexpr int exit_done = 0;
constexpr int exit_stopped = 1;
constexpr int exit_failed = 2;

struct Command {
  std::string_view name;
  std::string_view purpose;
  Syntax syntax;
  int (*run)(const Options&);  // returns the exit code, or throws
};

[[nodiscard]] Command apply_command();
[[nodiscard]] Command catch_up_command();
[[nodiscard]] Command check_command();
[[nodiscard]] Command dump_command();
[[nodiscard]] Command status_command();
[[nodiscard]] Command verify_command();

[[nodiscard]] inline std::vector<Command> commands() {
  return {apply_command(),  check_command(),  dump_command(),
          verify_command(), status_command(), catch_up_command()};
}

}  // namespace rowcast::cli
