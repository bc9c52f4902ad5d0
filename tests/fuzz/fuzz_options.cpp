// The input as the value of each option that has a syntax of its own, as an option file, and as a dump's
// header.
#include "base/error.hpp"
#include "base/terminal.hpp"
#include "cli/options.hpp"
#include "fuzz.hpp"
#include "log/dump_header.hpp"
#include "log/range.hpp"
#include "plan/filter.hpp"
#include "typeconv/pairing.hpp"
#include "typeconv/policy.hpp"

using namespace rowcast;

void fuzz(std::string_view input) {
  const std::string text{input};
  const auto attempt = [](const auto& work) { may_refuse<Failure, std::invalid_argument>(work); };
  attempt([&] { require(!client::parse_url(text).addresses.empty()); });
  attempt([&] {
    const typeconv::Policy policy = typeconv::parse_policy(text);
    require(typeconv::parse_policy(to_string(policy)) == policy);
  });
  attempt([&] { std::ignore = typeconv::parse_column_rename(text); });
  attempt([&] { std::ignore = log::Limits{{.stop_position = text}, "binlog.000001"}; });
  attempt([&] { std::ignore = log::Limits{{.stop_datetime = text}, ""}; });
  for (const plan::Filter::Rule rule :
       {plan::Filter::Rule::include, plan::Filter::Rule::rewrite_db, plan::Filter::Rule::wild_do_table}) {
    attempt([&] {
      plan::Filter filter;
      filter.add(rule, text);
      std::ignore = filter.keeps({"app", "table"});
    });
  }
  attempt([&] {
    const cli::Syntax syntax{"", {{"", {{"size", cli::Option::Takes::one}}}}};
    if (const auto options = cli::Options::parse(syntax, {"--size", text}))
      std::ignore = options->size_bytes("size", 1);
  });
  attempt([&] {
    log::Range range;
    log::start_from_dump(as_file(input), range);
  });
  // A directive would read whatever file of this machine the fuzzer spells.
  if (text.find("!include") == std::string::npos)
    attempt([&] { std::ignore = cli::read_option_file(as_file(input)); });
  require(printable(input).find('\x1b') == std::string::npos);
}
