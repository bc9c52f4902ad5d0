#include "log/dump_header.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "base/words.hpp"
#include "schema/text.hpp"

namespace rowcast::log {
namespace {

constexpr std::size_t most_header_bytes = std::size_t{4} << 20U;

struct Start {
  std::string file;
  std::string offset;
  std::string gtids;
};

// The value after `name`, past any of the marks that the dump programs put between the two.
std::optional<std::string> value_of(std::string_view line, std::initializer_list<std::string_view> names,
                                    std::string_view ends) {
  const std::string lower = schema::to_lower(line);
  for (const std::string_view name : names) {
    std::size_t at = lower.find(name);
    if (at == std::string::npos) continue;
    at += name.size();
    if (const std::size_t comment = lower.find("*/", at); comment != std::string::npos) at = comment + 2;
    line.remove_prefix(std::min(line.find_first_not_of(" \t=:'\"", at), line.size()));
    return std::string{trim(line.substr(0, line.find_first_of(ends)))};
  }
  return std::nullopt;
}

// Rows may hold any text, so the header ends where they can begin.
Start read_sql_header(std::string_view text) {
  Start start;
  for (const std::string_view line : split(text, '\n')) {
    const std::string lower = schema::to_lower(line);
    if (lower.starts_with("insert") || lower.starts_with("replace") || lower.starts_with("create")) break;
    if (start.gtids.ends_with(',')) {
      start.gtids += line.substr(0, line.find('\''));
      continue;
    }
    start.file = value_of(line, {"master_log_file", "source_log_file"}, "'\"").value_or(start.file);
    start.offset = value_of(line, {"master_log_pos", "source_log_pos"}, ",;").value_or(start.offset);
    if (const auto gtids = value_of(line, {"gtid_purged", "gtid_slave_pos"}, "';")) start.gtids = *gtids;
  }
  return start;
}

// mydumper's first section is about the server that was dumped, and later ones about its own source.
Start read_metadata(std::string_view text) {
  Start start;
  bool is_inside = false;
  for (std::string_view line : split(text, '\n')) {
    if (line.starts_with('#')) line = trim(line.substr(1));
    const std::string lower = schema::to_lower(line);
    if (lower.starts_with('[') || lower.starts_with("show ")) {
      is_inside = lower == "[source]" || lower == "[master]" || lower.starts_with("show master");
    } else if (is_inside && start.gtids.ends_with(',')) {
      start.gtids += line.substr(0, line.find('"'));
    } else if (is_inside) {
      const std::string_view name = trim(std::string_view{lower}.substr(0, lower.find_first_of("=:")));
      const std::string value = value_of(line, {name}, "\"").value_or("");
      if (name == "log" || name == "file" || name == "source_log_file") start.file = value;
      if (name == "pos" || name == "position" || name == "source_log_pos") start.offset = value;
      if (name == "gtid" || name == "executed_gtid_set") start.gtids = value;
    }
  }
  return start;
}

}  // namespace

void start_from_dump(const std::string& path, Range& range) {
  if (!range.start_position.empty() || !range.start_gtids.empty())
    throw Failure{"--start-from-dump takes the place of --start-position and --start-gtids"};
  std::error_code error;
  const std::string text = read_text_start(
      std::filesystem::is_directory(path, error) ? path + "/metadata" : path, most_header_bytes);
  if (std::string_view{text}.substr(0, 64).find('\0') != std::string_view::npos) {
    throw Failure{fmt::format("{} is compressed, or not in UTF-8", path),
                  "give its text, as in --start-from-dump <(zcat dump.sql.gz)"};
  }
  Start start = read_metadata(std::string_view{text}.substr(0, text.find("\n/*!")));
  if (start.file.empty() && start.gtids.empty()) start = read_sql_header(text);
  if (!start.gtids.empty()) {
    range.start_gtids = start.gtids;
  } else if (!start.file.empty() && parse_number<std::uint64_t>(start.offset)) {
    range.start_position = start.file + ":" + start.offset;
  } else {
    throw Failure{fmt::format("the header of {} names no place in the source's log", path),
                  "dump with --source-data=2 (--master-data=2 on MySQL 5.7 and MariaDB)"};
  }
}

}  // namespace rowcast::log
