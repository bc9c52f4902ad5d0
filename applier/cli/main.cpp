#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "base/error.hpp"
#include "base/terminal.hpp"
#include "cli/commands.hpp"

namespace rowcast::cli {
namespace {

struct Command {
  std::string_view name;
  int (*run)(const Arguments&);
  std::string_view purpose;
};

const std::vector<Command> commands{
    {"apply", apply, "apply logs to a replica, converting what differs"},
    {"check", check, "tell what a schema difference or a migration does to replication"},
    {"dump", dump, "print a log's row changes as JSON lines, or their totals"},
};

void print_usage(std::FILE* stream) {
  fmt::print(stream, "Usage: rowcast COMMAND [OPTIONS]\n\n");
  for (const Command& command : commands) fmt::print(stream, "  {:8}{}\n", command.name, command.purpose);
  fmt::print(stream, "\nrowcast COMMAND --help describes a command.\n");
}

int dispatch(const Arguments& words) {
  if (words.empty()) {
    print_usage(stderr);
    return exit_failed;
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    print_usage(stdout);
    return exit_done;
  }
  if (words[0] == "--version") {
    fmt::print("rowcast {}\n", ROWCAST_VERSION);
    return exit_done;
  }
  for (const Command& command : commands) {
    if (command.name == words[0]) return command.run({words.begin() + 1, words.end()});
  }
  // The word is not quoted: it may be a URL with a password.
  throw Failure{"the first argument is not a command", "rowcast --help lists the commands"};
}

int report(const Error& error, std::string_view label, int exit_code) {
  std::fflush(stdout);
  warn(fmt::format("{}: {}", label, error.what()));
  if (!error.advice().empty()) warn(fmt::format("next: {}", error.advice()));
  return exit_code;
}

}  // namespace
}  // namespace rowcast::cli

int main(int count, char** words) {
  using namespace rowcast;
  try {
    return cli::dispatch({words + 1, words + count});
  } catch (const Stop& stop) {
    return cli::report(stop, "stopped", cli::exit_stopped);
  } catch (const Error& failure) {
    return cli::report(failure, "error", cli::exit_failed);
  } catch (const std::exception& failure) {
    return cli::report(Failure{failure.what()}, "error", cli::exit_failed);
  }
}
