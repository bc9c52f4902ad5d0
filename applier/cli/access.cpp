#include "cli/access.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <cstring>
#include <fstream>

#include "base/error.hpp"
#include "base/terminal.hpp"
#include "cli/option_file.hpp"

namespace rowcast::cli {
namespace {

std::vector<std::string> usual_files() {
  std::vector<std::string> files{"/etc/my.cnf", "/etc/mysql/my.cnf"};
  if (const char* folder = std::getenv("MYSQL_HOME")) files.push_back(fmt::format("{}/my.cnf", folder));
  if (const char* home = std::getenv("HOME")) files.push_back(fmt::format("{}/.my.cnf", home));
  return files;
}

std::vector<FileOption> read_files(const std::string& side, const Options& options) {
  std::vector<FileOption> all;
  const auto read = [&all](const std::string& path, bool if_readable) {
    std::ranges::move(read_option_file(path, if_readable), std::back_inserter(all));
  };
  const std::string own = options.has(side + "-defaults-file") ? side + "-defaults-file" : "defaults-file";
  if (options.has(own)) {
    read(options.text(own), false);
  } else if (!options.has("no-defaults")) {
    for (const std::string& path : usual_files()) read(path, true);
  }
  for (const FileOption& option : all) {
    if (option.group.empty())
      throw Failure{option.place + ": an option stands before any group, such as [client]"};
  }
  all.insert(all.end(), options.config().begin(), options.config().end());
  return all;
}

// MariaDB's client has switches in place of ssl-mode.
void take(const FileOption& option, client::ClientOptions& taken, bool& asks) {
  if (option.name == "password") asks = !option.value;
  if (option.name == "ssl-verify-server-cert") {
    if (is_on(option)) taken["ssl-mode"] = "VERIFY_IDENTITY";
  } else if (option.name == "skip-ssl" || option.name == "ssl") {
    if (is_on(option) == (option.name == "skip-ssl")) taken["ssl-mode"] = "DISABLED";
  } else if (option.value) {
    taken[option.name] = *option.value;
  }
}

std::string ask(const client::Endpoint& endpoint) {
  const char* const password =
      getpass(fmt::format("Password for {}: ", printable(to_string(endpoint))).c_str());
  if (password == nullptr) throw Failure{"cannot ask for a password"};
  return password;
}

}  // namespace

OptionGroup access_options() {
  using enum Option::Takes;
  return {"Credentials",
          {
              {"defaults-file", one, "FILE",
               "take [client] options from this file, in place of ~/.my.cnf and the like"},
              {"source-defaults-file", one, "FILE", "the same for the source alone"},
              {"replica-defaults-file", one, "FILE", "the same for the replica alone"},
              {"no-defaults", nothing, "", "read none of the usual option files"},
              {"ask-source-password", nothing, "", "prompt for the source's password"},
              {"ask-replica-password", nothing, "", "prompt for the replica's password"},
          }};
}

client::Endpoint read_endpoint(const std::string& url, const std::string& side, const Options& options) {
  client::ClientOptions taken;
  bool asks = false;
  if (const char* password = std::getenv("MYSQL_PWD")) taken["password"] = password;
  const std::vector<FileOption> files = read_files(side, options);
  for (const FileOption& option : files) {
    if (option.group == "client" || option.group == "client-server" || option.group == "client-mariadb")
      take(option, taken, asks);
  }
  for (const FileOption& option : files) {
    if (option.group == "client_" + side) take(option, taken, asks);
  }
  if (const char* password =
          std::getenv(fmt::format("ROWCAST_{}_PASSWORD", boost::to_upper_copy(side)).c_str())) {
    taken["password"] = password;
    asks = false;
  }
  if (asks || options.has(fmt::format("ask-{}-password", side))) {
    taken.erase("password");
    asks = true;
  }
  client::Endpoint endpoint = client::parse_url(url, std::move(taken));
  if (asks && !endpoint.password) endpoint.password = ask(endpoint);
  return endpoint;
}

void hide_passwords(std::span<char* const> arguments) {
  for (char* const argument : arguments) hide_password({argument, std::strlen(argument)});
  for (const char* name : {"MYSQL_PWD", "ROWCAST_SOURCE_PASSWORD", "ROWCAST_REPLICA_PASSWORD"}) {
    char* const shown = std::getenv(name);
    // The new value is a copy, in memory that `ps` does not show.
    if (shown != nullptr && setenv(name, shown, 1) == 0) std::memset(shown, 'x', std::strlen(shown));
  }
}

}  // namespace rowcast::cli
