#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "base/error.hpp"
#include "base/terminal.hpp"
#include "cli/access.hpp"
#include "cli/commands.hpp"
#include "client/connection.hpp"
#include "schema/text.hpp"
#include "version.hpp"

namespace rowcast::cli {
namespace {

void print_usage(std::FILE* stream) {
  fmt::print(stream, "Usage: rowcast COMMAND [OPTIONS]\n\n");
  for (const Command& command : commands()) fmt::print(stream, "  {:10}{}\n", command.name, command.purpose);
  fmt::print(stream, "\nrowcast COMMAND --help describes a command, with an example.\n");
}

int run(const Command& command, const Arguments& arguments) {
  std::optional<Options> options = Options::parse(command.syntax, arguments);
  if (!options) return exit_done;
  std::vector<Syntax> others;
  for (const Command& other : commands()) others.push_back(other.syntax);
  options->read_config(command.name, command.syntax, others);
  if (options->choice("log-format", {"text", "json"}) == 1) log_as_json();
  return command.run(*options);
}

int dispatch(const Arguments& words) {
  if (words.empty()) {
    print_usage(stderr);
    return exit_failed;
  }
  if (words[0] == "help" && words.size() > 1) return dispatch({words[1], "--help"});
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    print_usage(stdout);
    return exit_done;
  }
  if (words[0] == "--version") {
    fmt::print("rowcast {} (commit {}, {})\n", version, commit, client::library_version());
    return exit_done;
  }
  std::vector<std::string> names;
  for (const Command& command : commands()) {
    if (command.name == words[0]) return run(command, {words.begin() + 1, words.end()});
    names.emplace_back(command.name);
  }
  // The word is not quoted: it may be a URL with a password.
  throw Failure{"the first argument is not a command" + schema::suggestion(words[0], names),
                "rowcast --help lists the commands"};
}

int report(const Error& error, std::string_view level, int exit_code) {
  std::fflush(stdout);
  say_with_advice(level, error.what(), error.advice());
  return exit_code;
}

}  // namespace
}  // namespace rowcast::cli

int main(int count, char** words) {
  using namespace rowcast;
  const cli::Arguments arguments{words + 1, words + count};
  cli::hide_passwords({words + 1, words + count});
  try {
    return cli::dispatch(arguments);
  } catch (const Stop& stop) {
    return cli::report(stop, "stopped", cli::exit_stopped);
  } catch (const Error& failure) {
    return cli::report(failure, "error", cli::exit_failed);
  } catch (const std::bad_alloc&) {
    return cli::report(Failure{"out of memory"}, "error", cli::exit_failed);
  } catch (const std::exception& failure) {
    return cli::report(Failure{failure.what()}, "error", cli::exit_failed);
  }
}
