#include "cli/option_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "base/error.hpp"
#include "base/terminal.hpp"
#include "base/text_file.hpp"
#include "base/words.hpp"
#include "schema/text.hpp"

namespace rowcast::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_file_bytes = std::size_t{1} << 20U;
constexpr std::size_t most_files = 256;

// A # starts a comment unless it is in quotes.
std::string_view without_comment(std::string_view line) {
  char quote = '\0';
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (quote == '\0' && line[at] == '#') return trim(line.substr(0, at));
    if (quote != '\0' && line[at] == '\\') {
      ++at;
    } else if (line[at] == quote) {
      quote = '\0';
    } else if (quote == '\0' && (line[at] == '"' || line[at] == '\'')) {
      quote = line[at];
    }
  }
  return line;
}

std::string unquote(std::string_view text) {
  if (text.size() > 1 && (text.front() == '"' || text.front() == '\'') && text.back() == text.front())
    text = text.substr(1, text.size() - 2);
  constexpr std::string_view escapes = "btnrs\\\"'";
  constexpr std::string_view meanings = "\b\t\n\r \\\"'";
  std::string value;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t escape =
        text[at] == '\\' && at + 1 < text.size() ? escapes.find(text[at + 1]) : escapes.npos;
    value += escape == escapes.npos ? text[at] : meanings[escape];
    if (escape != escapes.npos) ++at;
  }
  return value;
}

class OptionFileReader {
 public:
  explicit OptionFileReader(bool if_readable) : if_readable_{if_readable} {}

  void read(const std::string& path) {
    if (if_readable_ && access(path.c_str(), R_OK) != 0) return;
    if (++files_ > most_files) throw Failure{fmt::format("option files include {} without end", path)};
    std::error_code error;
    if (const fs::file_status status = fs::status(path, error);
        if_readable_ && fs::is_regular_file(status) &&
        (status.permissions() & fs::perms::others_write) != fs::perms::none) {
      return warn(fmt::format("{} is passed over, since anyone may write to it", path));
    }
    const std::string text = read_text(path, most_file_bytes);
    std::string group;
    std::size_t number = 0;
    for (const std::string_view whole : split(text, '\n')) {
      const std::string place = fmt::format("{}:{}", path, ++number);
      const std::string_view line = without_comment(whole);
      if (line.empty() || line.starts_with(';')) continue;
      if (line.starts_with('!')) {
        include(line, place);
      } else if (line.starts_with('[')) {
        if (!line.ends_with(']')) throw Failure{place + ": a group's name has no ] at its end"};
        group = schema::to_lower(trim(line.substr(1, line.size() - 2)));
      } else {
        add(line, group, place);
      }
    }
  }

  std::vector<FileOption> options;

 private:
  void add(std::string_view line, const std::string& group, const std::string& place) {
    const std::size_t equals = line.find('=');
    FileOption option{group, schema::to_lower(trim(line.substr(0, equals))), std::nullopt, place};
    std::ranges::replace(option.name, '_', '-');
    if (option.name.starts_with("loose-")) option.name.erase(0, option.name.find('-') + 1);
    if (equals != std::string_view::npos) option.value = unquote(trim(line.substr(equals + 1)));
    options.push_back(std::move(option));
  }

  void include(std::string_view line, const std::string& place) {
    const std::string_view directive = line.substr(0, line.find_first_of(" \t"));
    const std::string path{trim(line.substr(directive.size()))};
    if (directive == "!include") return read(path);
    if (directive != "!includedir") throw Failure{place + ": only !include and !includedir start with !"};
    std::error_code error;
    std::set<std::string> files;
    for (const fs::directory_entry& entry : fs::directory_iterator{path, error}) {
      if (entry.path().extension() == ".cnf") files.insert(entry.path());
    }
    if (error && !if_readable_)
      throw Failure{fmt::format("{}: cannot read {}: {}", place, path, error.message())};
    for (const std::string& file : files) read(file);
  }

  bool if_readable_;
  std::size_t files_ = 0;
};

}  // namespace

std::vector<FileOption> read_option_file(const std::string& path, bool if_readable) {
  OptionFileReader reader{if_readable};
  reader.read(path);
  return std::move(reader.options);
}

bool is_on(const FileOption& option) {
  const std::string value = schema::to_lower(option.value.value_or("on"));
  if (value == "on" || value == "true" || value == "yes" || value == "1") return true;
  if (value == "off" || value == "false" || value == "no" || value == "0") return false;
  throw Failure{fmt::format("{}: {} is a switch, and takes on or off", option.place, option.name)};
}

}  // namespace rowcast::cli
