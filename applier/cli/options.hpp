#pragma once

#include <cstddef>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands.hpp"

// Boost.Program_options behind a light header.
namespace rowcast::cli {

struct Option {
  enum class Takes : std::uint8_t { nothing, one, repeated, several };  // several: --migration A B C
  std::string_view names;                                               // "name" or "name,other-spelling"
  Takes takes;
  std::string_view placeholder;
  std::string_view help;
};

struct Syntax {
  std::string_view usage;  // what --help prints above the options, with an example
  std::vector<Option> options;
  bool has_operands = false;
};

// Every accessor takes an option's first name, and throws Failure for a value that it cannot read.
class Options {
 public:
  // Returns nothing after printing the help. Throws Failure.
  [[nodiscard]] static std::optional<Options> parse(const Syntax& syntax, const Arguments& arguments);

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
};

}  // namespace rowcast::cli
