// Prints the commands' own option tables as a man page, a Markdown page, or a completion script.
#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include <functional>

#include "base/words.hpp"
#include "cli/commands.hpp"

namespace rowcast::cli {
namespace {

using Replacements = std::initializer_list<std::pair<const char*, const char*>>;

std::string replaced(std::string_view text, Replacements replacements) {
  std::string result{text};
  for (const auto& [from, to] : replacements) boost::replace_all(result, from, to);
  return result;
}

std::string synopsis(const Option& option) {
  return fmt::format("--{}{}{}", replaced(option.names == "help,h" ? "help" : option.names, {{",", ", --"}}),
                     option.placeholder.empty() ? "" : " ", option.placeholder);
}

std::string description(const Option& option) {
  return fmt::format("{}{}", option.help, option.takes == Option::Takes::repeated ? "; may be repeated" : "");
}

std::vector<Option> options_of(const Command& command) {
  std::vector<Option> options;
  for (const OptionGroup& group : command.syntax.all_groups())
    options.insert(options.end(), group.options.begin(), group.options.end());
  return options;
}

// A group that several commands share is described under the first.
void for_each_group(const Command& command, std::map<std::string, std::string_view>& owners,
                    const std::function<void(const OptionGroup&)>& describe,
                    const std::function<void(const OptionGroup&, std::string_view owner)>& refer) {
  for (const OptionGroup& group : command.syntax.all_groups()) {
    std::string key;
    for (const Option& option : group.options) key += option.help;
    const auto [owner, is_new] = owners.emplace(key, command.name);
    is_new ? describe(group) : refer(group, owner->second);
  }
}

void print_markdown() {
  fmt::print(
      "# Options\n\nThis page is what `rowcast COMMAND --help` prints. `build/manual markdown` writes it.\n");
  std::map<std::string, std::string_view> owners;
  for (const Command& command : commands()) {
    fmt::print("\n## rowcast {}\n\n```\n{}\n```\n", command.name, command.syntax.usage);
    for_each_group(
        command, owners,
        [](const OptionGroup& group) {
          fmt::print("\n| {} | |\n|---|---|\n", group.title);
          for (const Option& option : group.options)
            fmt::print("| `{}` | {} |\n", replaced(synopsis(option), {{"|", "\\|"}}), description(option));
        },
        [](const OptionGroup& group, std::string_view owner) {
          fmt::print("\n{0}: as for [{1}](#rowcast-{1}).\n", group.title, owner);
        });
  }
}

void print_man() {
  const auto roff = [](std::string_view text) {
    return "\\&" + replaced(text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"\n", "\n\\&"}});
  };
  fmt::print(
      ".TH ROWCAST 1\n.SH NAME\n"
      "rowcast \\- apply MySQL and MariaDB row logs to replicas whose tables differ\n"
      ".SH SYNOPSIS\n.B rowcast\n.I COMMAND\n.RI [ OPTIONS ]\n");
  std::map<std::string, std::string_view> owners;
  for (const Command& command : commands()) {
    fmt::print(".SH \"rowcast {}\"\n.nf\n{}\n.fi\n", command.name, roff(command.syntax.usage));
    for_each_group(
        command, owners,
        [&](const OptionGroup& group) {
          fmt::print(".SS {}\n", group.title);
          for (const Option& option : group.options)
            fmt::print(".TP\n.B {}\n{}\n", roff(synopsis(option)), roff(description(option)));
        },
        [](const OptionGroup& group, std::string_view owner) {
          fmt::print(".SS {}\nAs for rowcast {}.\n", group.title, owner);
        });
  }
  fmt::print(
      ".SH \"EXIT STATUS\"\n0 if done, 1 if the schemas or the data say no, 2 if the job could not be done.\n"
      ".SH \"SEE ALSO\"\nThe manual in /usr/share/doc/rowcast/docs.\n");
}

void print_bash() {
  fmt::print("_rowcast() {{\n  local words='--help --version");
  for (const Command& command : commands()) fmt::print(" {}", command.name);
  fmt::print("'\n  if ((COMP_CWORD > 1)); then\n    case ${{COMP_WORDS[1]}}:$3:$2 in\n");
  for (const Command& command : commands()) {
    std::string names;
    for (const Option& option : options_of(command)) {
      names += " --" + option.name();
      if (option.placeholder.find('|') == std::string_view::npos) continue;
      fmt::print("      {}:--{}:*) words='{}' ;;\n", command.name, option.name(),
                 replaced(option.placeholder, {{"|", " "}}));
    }
    fmt::print("      {}:*:-*) words='{}' ;;\n", command.name, trim(names));
  }
  fmt::print(
      "      *) return ;;\n    esac\n  fi\n  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}}\n"
      "complete -o default -F _rowcast rowcast\n");
}

void print_zsh() {
  const auto quoted = [](std::string_view text) {
    return replaced(text, {{"'", "'\\''"}, {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}});
  };
  fmt::print("#compdef rowcast\nif ((CURRENT == 2)); then\n  _values command");
  for (const Command& command : commands()) fmt::print(" '{}[{}]'", command.name, quoted(command.purpose));
  fmt::print("\n  return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in\n");
  for (const Command& command : commands()) {
    fmt::print("  {}) _arguments{}", command.name, command.syntax.has_operands ? " '*:log:_files'" : "");
    for (const Option& option : options_of(command)) {
      const std::string values = option.placeholder.find('|') == std::string_view::npos
                                     ? "_files"
                                     : "(" + replaced(option.placeholder, {{"|", " "}}) + ")";
      fmt::print(" \\\n    '{}--{}[{}]{}'", option.takes == Option::Takes::repeated ? "*" : "", option.name(),
                 quoted(option.help),
                 option.placeholder.empty() ? "" : fmt::format(":{}:{}", quoted(option.placeholder), values));
    }
    fmt::print(" ;;\n");
  }
  fmt::print("esac\n");
}

}  // namespace
}  // namespace rowcast::cli

int main(int count, char** words) {
  using namespace rowcast::cli;
  const std::map<std::string_view, void (*)()> forms{
      {"markdown", print_markdown}, {"man", print_man}, {"bash", print_bash}, {"zsh", print_zsh}};
  if (count != 2 || !forms.contains(words[1])) {
    fmt::print(stderr, "Usage: manual markdown | man | bash | zsh\n");
    return exit_failed;
  }
  forms.at(words[1])();
  return exit_done;
}
