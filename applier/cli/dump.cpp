#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/log_options.hpp"
#include "cli/schema_input.hpp"
#include "dump/report.hpp"

namespace rowcast::cli {
namespace {

constexpr std::size_t transaction_bytes = std::size_t{16} << 20;

Syntax dump_syntax() {
  Syntax syntax{
      "Usage: rowcast dump LOG... [OPTIONS]\n\n"
      "Prints the row changes of binary logs, relay logs, index files or - (standard input).\n\n"
      "Example: rowcast dump binlog.000007 --source-schema schema.sql | jq 'select(.type == \"delete\")'",
      {
          {"format", Option::Takes::one, "json|summary", "one JSON object a line (the default), or totals"},
          {"source-schema", Option::Takes::one, "SQL",
           "the source's tables at the start of the log, for names, signs, character sets and labels"},
      },
      true};
  for (const std::vector<Option>& more : {range_options(), schema_options()}) {
    syntax.options.insert(syntax.options.end(), more.begin(), more.end());
  }
  return syntax;
}

}  // namespace

int dump(const Arguments& arguments) {
  const std::optional<Options> options = Options::parse(dump_syntax(), arguments);
  if (!options) return exit_done;
  if (options->operands().empty()) throw Failure{"no log is given", "rowcast dump --help shows an example"};
  const bool as_json = options->choice("format", {"json", "summary"}) == 0;
  std::optional<schema::Catalog> schema;
  if (options->has("source-schema")) schema = load_schema(options->text("source-schema"), *options);

  log::Reader reader{{.input = {options->operands()},
                      .range = read_range(*options),
                      .transaction_bytes = transaction_bytes,
                      .survey = true}};
  dump::write_report(reader, *(as_json ? dump::json_lines(std::move(schema)) : dump::summary()));
  return exit_done;
}

}  // namespace rowcast::cli
