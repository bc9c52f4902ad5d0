#include "log/log_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "base/words.hpp"
#include "client/endpoint.hpp"
#include "log/progress.hpp"

namespace rowcast::log {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t most_index_bytes = std::uintmax_t{64} << 20;

bool is_index(const std::string& path) {
  if (client::is_url(path))
    throw Failure{"a URL stands where a log file should", "a live source follows --source"};
  if (path == "-") return false;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw Failure{fmt::format("cannot read {}: {}", path, error.message())};
  if (fs::is_directory(status)) {
    throw Failure{fmt::format("{} is a folder", path), "name the logs in it, or their index file"};
  }
  if (!fs::is_regular_file(status) || log_number(path)) return false;
  std::string magic(4, '\0');
  std::ifstream{path, std::ios::binary}.read(magic.data(), static_cast<std::streamsize>(magic.size()));
  return !magic.ends_with("bin") || static_cast<unsigned char>(magic.front()) < 0xfd;
}

}  // namespace

std::string log_name(const std::string& path) {
  return path == "-" ? "stdin" : path.substr(path.find_last_of("/\\") + 1);
}

std::vector<std::string> read_index(const std::string& path) {
  const auto refuse = [&path](const std::string& why) {
    return Failure{fmt::format("{} is not a binary log, nor an index of logs: {}", path, why)};
  };
  std::string text;
  try {
    text = read_text(path, most_index_bytes);
  } catch (const Failure& failure) {
    throw refuse(failure.what());
  }

  std::error_code error;
  const fs::path folder = fs::path{path}.parent_path();
  std::vector<std::string> logs;
  std::size_t line_number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++line_number;
    if (line.empty() || line.starts_with('#')) continue;
    if (!log_number(line)) throw refuse(fmt::format("line {} does not name one", line_number));
    // In a copy of a data directory the logs stand beside the index, whatever folder it names.
    const fs::path beside = folder / log_name(std::string{line});
    const fs::path named = folder / line;
    logs.push_back(fs::exists(beside, error) || !fs::exists(named, error) ? beside : named);
  }
  return logs;
}

LogList list_logs(const std::vector<std::string>& paths) {
  LogList list;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    list.index = is_index(path) ? path : "";
    const std::vector<std::string> logs = list.index.empty() ? std::vector{path} : read_index(path);
    if (logs.empty()) throw Failure{fmt::format("{} is not a binary log, and lists none", path)};
    for (const std::string& log : logs) {
      if (seen.insert(fs::absolute(log).lexically_normal()).second) list.logs.push_back(log);
    }
  }
  return list;
}

}  // namespace rowcast::log
