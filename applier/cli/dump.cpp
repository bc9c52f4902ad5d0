#include "base/error.hpp"
#include "cli/access.hpp"
#include "cli/commands.hpp"
#include "cli/log_options.hpp"
#include "cli/schema_input.hpp"
#include "dump/report.hpp"

namespace rowcast::cli {
namespace {

constexpr std::size_t transaction_bytes = std::size_t{16} << 20;

Syntax dump_syntax() {
  return {
      "Usage: rowcast dump LOG... [OPTIONS]\n\n"
      "Prints the row changes of binary logs, relay logs, index files or - (standard input).\n\n"
      "Example:\n  rowcast dump binlog.000007 --source-schema schema.sql | jq 'select(.type == \"delete\")'",
      {{"Options",
        {
            {"format", Option::Takes::one, "json|summary", "one JSON object a line (the default), or totals"},
            {"source-schema", Option::Takes::one, "SQL",
             "the source's tables at the start of the log, for names, signs, character sets and labels"},
        }},
       range_options(),
       schema_options(),
       access_options()},
      true};
}

int dump(const Options& options) {
  if (options.operands().empty()) throw Failure{"no log is given", "rowcast dump --help shows an example"};
  const bool as_json = options.choice("format", {"json", "summary"}) == 0;
  std::optional<schema::Catalog> schema;
  if (options.has("source-schema")) schema = load_schema(options.text("source-schema"), "source", options);

  log::Reader reader{{.input = log::Input{options.operands()},
                      .range = read_range(options),
                      .transaction_bytes = transaction_bytes,
                      .survey = true}};
  dump::write_report(reader, *(as_json ? dump::json_lines(std::move(schema)) : dump::summary()));
  return exit_done;
}

}  // namespace

Command dump_command() {
  return {"dump", "print a log's row changes as JSON lines, or their totals", dump_syntax(), dump};
}

}  // namespace rowcast::cli
