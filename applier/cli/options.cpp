#include "cli/options.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/program_options/errors.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <charconv>
#include <sstream>

#include "base/error.hpp"
#include "base/terminal.hpp"
#include "base/words.hpp"
#include "schema/text.hpp"

namespace rowcast::cli {
namespace {

namespace po = boost::program_options;

constexpr unsigned help_columns = 100;

po::options_description describe(const Syntax& syntax) {
  po::options_description all{help_columns, help_columns * 3 / 5};
  for (const OptionGroup& group : syntax.all_groups()) {
    po::options_description description{std::string{group.title}, help_columns, help_columns * 3 / 5};
    for (const Option& option : group.options) {
      const std::string names{option.names};
      const std::string help{option.help};
      if (option.takes == Option::Takes::nothing) {
        description.add_options()(names.c_str(), help.c_str());
        continue;
      }
      auto* value = po::value<std::string>()->value_name(std::string{option.placeholder});
      description.add_options()(
          names.c_str(), option.takes == Option::Takes::several ? value->multitoken() : value, help.c_str());
    }
    all.add(description);
  }
  return all;
}

std::string nearest_option(const Syntax& syntax, std::string_view name) {
  std::vector<std::string> names;
  for (const OptionGroup& group : syntax.all_groups()) {
    for (const Option& option : group.options) names.push_back(option.name());
  }
  return boost::replace_first_copy(schema::suggestion(name, names), "mean ", "mean --");
}

// A value in the wrong place may be a URL.
std::string quoted(std::string value) {
  hide_password(value);
  return "'" + value + "'";
}

// The digits at the start of `text`, which is left with the rest.
std::optional<std::size_t> take_number(std::string_view& text) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  text = {end, text.end()};
  return error == std::errc{} ? std::optional{number} : std::nullopt;
}

}  // namespace

std::vector<OptionGroup> Syntax::all_groups() const {
  std::vector<OptionGroup> all = groups;
  all.push_back(
      {"General",
       {{"config", Option::Takes::one, "FILE", "take further options from this file"},
        {"log-format", Option::Takes::one, "text|json", "the form of progress, warnings and errors"},
        {"help,h", Option::Takes::nothing, "", "print the options, with an example"}}});
  return all;
}

std::optional<Option> Syntax::find(std::string_view name) const {
  for (const OptionGroup& group : all_groups()) {
    for (const Option& option : group.options) {
      if (std::ranges::count(split(option.names, ','), name) > 0) return option;
    }
  }
  return std::nullopt;
}

std::optional<Options> Options::parse(const Syntax& syntax, const Arguments& arguments) {
  const po::options_description description = describe(syntax);
  std::vector<po::option> parsed;
  try {
    const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    parsed = po::command_line_parser{arguments}.options(description).style(style).run().options;
  } catch (const po::unknown_option& error) {
    // Only the name is quoted: the value may hold a password.
    const std::string word = error.get_option_name();
    const std::string name = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
    throw Failure{fmt::format("there is no option {}{}", name,
                              name.size() > 2 ? nearest_option(syntax, name.substr(2)) : ""),
                  "--help lists the options"};
  } catch (const po::error& error) {
    throw Failure{error.what(), "--help lists the options"};
  }

  Options options;
  for (const po::option& option : parsed) {
    if (option.string_key == "help") {
      std::ostringstream text;
      text << description;
      fmt::print("{}\n{}", syntax.usage, text.str());
      return std::nullopt;
    }
    if (options.has(option.string_key) &&
        syntax.find(option.string_key).value().takes == Option::Takes::one) {
      throw Failure{fmt::format("--{} is given twice", option.string_key)};
    }
    auto& values = option.string_key.empty() ? options.operands_ : options.values_[option.string_key];
    values.insert(values.end(), option.value.begin(), option.value.end());
  }
  if (!syntax.has_operands && !options.operands_.empty()) {
    throw Failure{"an argument belongs to no option", "--help lists the options"};
  }
  return options;
}

void Options::read_config(std::string_view command, const Syntax& syntax, std::span<const Syntax> others) {
  if (!has("config")) return;
  config_ = read_option_file(text("config"));
  std::map<std::string, std::vector<std::string>> given;
  for (const FileOption& entry : config_) {
    const bool is_shared = entry.group.empty() || entry.group == "rowcast";
    if (!is_shared && entry.group != command) continue;
    const bool is_log = entry.name == "log";
    const std::optional<Option> option =
        is_log && syntax.has_operands ? Option{"log", Option::Takes::repeated} : syntax.find(entry.name);
    if (!option) {
      if (is_shared && (is_log || std::ranges::any_of(others, [&](const Syntax& other) {
                          return other.find(entry.name).has_value();
                        })))
        continue;
      // A line without = may be a password that lost its place.
      const std::string nearest = nearest_option(syntax, entry.name);
      throw Failure{fmt::format("{}: rowcast {} has no such option{}", entry.place, command, nearest),
                    "write NAME = VALUE, without dashes in front; credentials go in [client], "
                    "[client_source] or [client_replica]"};
    }
    if (option->takes == Option::Takes::nothing) {
      is_on(entry) ? given[option->name()].clear() : void(given.erase(option->name()));
      continue;
    }
    if (!entry.value) throw Failure{fmt::format("{}: {} needs a value", entry.place, entry.name)};
    given[option->name()].push_back(*entry.value);
  }
  if (operands_.empty()) operands_ = given["log"];
  values_.merge(given);
}

std::vector<std::string> Options::all(const std::string& name) const {
  return has(name) ? values_.at(name) : std::vector<std::string>{};
}

std::string Options::text(const std::string& name) const {
  const std::vector<std::string> values = all(name);
  return values.empty() ? std::string{} : values.back();
}

std::string Options::required(const std::string& name) const {
  if (!has(name)) throw Failure{fmt::format("--{} is missing", name), "--help has an example"};
  return text(name);
}

std::size_t Options::choice(const std::string& name, std::initializer_list<std::string_view> choices) const {
  if (!has(name)) return 0;
  const std::string value = text(name);
  const auto* found =
      std::ranges::find_if(choices, [&](auto choice) { return boost::iequals(choice, value); });
  if (found == choices.end()) {
    throw Failure{fmt::format("--{} takes {}, not {}{}", name, fmt::join(choices, " or "), quoted(value),
                              schema::suggestion(value, {choices.begin(), choices.end()}))};
  }
  return found - choices.begin();
}

std::optional<std::size_t> Options::number(const std::string& name, std::size_t least,
                                           std::size_t most) const {
  if (!has(name)) return std::nullopt;
  const std::string value = text(name);
  std::string_view rest = value;
  const std::optional<std::size_t> number = take_number(rest);
  if (!number || !rest.empty() || *number < least || *number > most) {
    throw Failure{fmt::format("--{} takes a number from {} to {}, not {}", name, least, most, quoted(value))};
  }
  return number;
}

std::optional<std::size_t> Options::size_bytes(const std::string& name, std::size_t least) const {
  if (!has(name)) return std::nullopt;
  const std::string value = text(name);
  std::string_view unit = value;
  const std::optional<std::size_t> number = take_number(unit);
  std::size_t scale = 1;
  for (const std::string letter : {"", "K", "M", "G", "T"}) {
    const bool matches = boost::iequals(unit, letter) || boost::iequals(unit, letter + "B") ||
                         boost::iequals(unit, letter + "iB");
    if (number && matches && *number <= SIZE_MAX / scale && *number * scale >= least) return *number * scale;
    scale <<= 10U;
  }
  throw Failure{fmt::format("--{} takes a size of at least {}M, not {}", name, least >> 20U, quoted(value))};
}

}  // namespace rowcast::cli
