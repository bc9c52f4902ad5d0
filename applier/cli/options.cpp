#include "cli/options.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/program_options/errors.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <charconv>
#include <sstream>

#include "base/error.hpp"

namespace rowcast::cli {
namespace {

namespace po = boost::program_options;

constexpr unsigned help_columns = 100;

po::options_description describe(const Syntax& syntax) {
  po::options_description description{"Options", help_columns, help_columns * 3 / 5};
  for (const Option& option : syntax.options) {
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
  description.add_options()("help,h", "print this text");
  return description;
}

bool takes_one(const Syntax& syntax, std::string_view name) {
  return std::ranges::any_of(syntax.options, [&](const Option& option) {
    return option.takes == Option::Takes::one && option.names.substr(0, option.names.find(',')) == name;
  });
}

// The digits at the start of `text`, which is left with the rest.
std::optional<std::size_t> take_number(std::string_view& text) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  text = {end, text.end()};
  return error == std::errc{} ? std::optional{number} : std::nullopt;
}

}  // namespace

std::optional<Options> Options::parse(const Syntax& syntax, const Arguments& arguments) {
  const po::options_description description = describe(syntax);
  std::vector<po::option> parsed;
  try {
    const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    parsed = po::command_line_parser{arguments}.options(description).style(style).run().options;
  } catch (const po::unknown_option& error) {
    // Only the name is quoted: the value may hold a password.
    const std::string word = error.get_option_name();
    const std::size_t length = word.starts_with("--") ? word.find('=') : 2;
    throw Failure{fmt::format("there is no option {}", word.substr(0, length)), "--help lists the options"};
  } catch (const po::error& error) {
    throw Failure{error.what(), "--help lists the options"};
  }

  Options options;
  for (const po::option& option : parsed) {
    if (option.string_key == "help") {
      std::ostringstream text;
      text << description;
      fmt::print("{}\n\n{}", syntax.usage, text.str());
      return std::nullopt;
    }
    if (options.has(option.string_key) && takes_one(syntax, option.string_key)) {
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
    throw Failure{fmt::format("--{} takes {}, not '{}'", name, fmt::join(choices, " or "), value)};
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
    throw Failure{fmt::format("--{} takes a number from {} to {}, not '{}'", name, least, most, value)};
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
  throw Failure{fmt::format("--{} takes a size of at least {}M, not '{}'", name, least >> 20U, value)};
}

}  // namespace rowcast::cli
