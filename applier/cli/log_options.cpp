#include "cli/log_options.hpp"

#include "base/error.hpp"
#include "log/dump_header.hpp"

namespace rowcast::cli {

OptionGroup range_options() {
  constexpr Option::Takes one = Option::Takes::one;
  return {
      "Range",
      {
          {"start-position", one, "[FILE:]OFFSET",
           "start here in the source's log; a bare offset is in the first log"},
          {"start-gtids", one, "SET", "start with the transactions that this set lacks"},
          {"start-from-dump", one, "PATH",
           "start where this dump was taken: a file of mysqldump or mariadb-dump, or mydumper's folder"},
          {"stop-position", one, "[FILE:]OFFSET",
           "stop here in the source's log; a bare offset is in the last log"},
          {"stop-gtids", one, "SET", "stop once all of this set is done"},
          {"stop-datetime", one, "TIME", "stop before the first transaction committed at or after this time"},
      }};
}

log::Range read_range(const Options& options) {
  // An empty value is most likely a shell variable that was not set, and no wish to run to the end.
  const auto value = [&options](const std::string& name) {
    if (options.has(name) && options.text(name).empty()) throw Failure{"--" + name + " is empty"};
    return options.text(name);
  };
  log::Range range{value("start-position"), value("start-gtids"), value("stop-position"), value("stop-gtids"),
                   value("stop-datetime")};
  if (options.has("start-from-dump")) log::start_from_dump(value("start-from-dump"), range);
  return range;
}

}  // namespace rowcast::cli
