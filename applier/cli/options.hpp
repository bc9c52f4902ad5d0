#pragma once

#include <cstddef>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/option_file.hpp"

// Boost.Program_options behind a light header.
namespace rowcast::cli {

struct Option {
  enum class Takes : std::uint8_t { nothing, one, repeated, several };  // several: --migration A B C
  std::string_view names;                                               // "name" or "name,other-spelling"
  Takes takes;
  std::string_view placeholder;
  std::string_view help;

  [[nodiscard]] std::string name() const { return std::string{names.substr(0, names.find(','))}; }
};

struct OptionGroup {
  std::string_view title;
  std::vector<Option> options;
};

struct Syntax {
  std::string_view usage;  // what --help prints above the options, with an example
  std::vector<OptionGroup> groups;
  bool has_operands = false;

  // With those that every command has.
  [[nodiscard]] std::vector<OptionGroup> all_groups() const;
  [[nodiscard]] std::optional<Option> find(std::string_view name) const;  // by either spelling
};

using Arguments = std::vector<std::string>;

// Every accessor takes an option's first name, and throws Failure for a value that it cannot read.
class Options {
 public:
  // Returns nothing after printing the help. Throws Failure.
  [[nodiscard]] static std::optional<Options> parse(const Syntax& syntax, const Arguments& arguments);

  // Adds what the file of --config has for this command, and the command line has not. An option that stands
  // in [rowcast], or before any group, is passed over if only one of the `others` knows it.
  void read_config(std::string_view command, const Syntax& syntax, std::span<const Syntax> others);
  [[nodiscard]] const std::vector<FileOption>& config() const { return config_; }

  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] std::string text(const std::string& name) const;  // empty if not given
  [[nodiscard]] std::string required(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> all(const std::string& name) const;
  [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }
  // The index of the value among the choices, in any letter case; 0 if not given.
  [[nodiscard]] std::size_t choice(const std::string& name,
                                   std::initializer_list<std::string_view> choices) const;
  [[nodiscard]] std::optional<std::size_t> number(const std::string& name, std::size_t least,
                                                  std::size_t most) const;
  [[nodiscard]] std::optional<std::size_t> size_bytes(const std::string& name,
                                                      std::size_t least) const;  // 128M

 private:
  std::map<std::string, std::vector<std::string>> values_;
  std::vector<std::string> operands_;
  std::vector<FileOption> config_;
};

}  // namespace rowcast::cli
