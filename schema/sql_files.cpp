// Which files of a folder are read, and in what order.

#include <fmt/core.h>

#include <filesystem>

#include "schema/script.hpp"
#include "schema/text.hpp"

namespace rowcast::schema {
namespace {

namespace fs = std::filesystem;

// Flyway's V2__name and U2__name.
bool has_version_prefix(std::string_view name, char letter) {
  return name.size() > 2 && name[0] == letter && is_digit(name[1]) &&
         name.find("__") != std::string_view::npos;
}

bool is_undo_word(std::string_view word) {
  return word == "down" || word == "undo" || word == "rollback" || word == "revert";
}

// `stem` is a path below the folder, in lower case and without ".sql". `stems` has them all.
bool undoes(const std::string& stem, const std::set<std::string>& stems) {
  const fs::path path{stem};
  if (has_version_prefix(path.filename().string(), 'u')) return true;
  if (std::any_of(path.begin(), path.end(), [](const fs::path& part) { return is_undo_word(part.string()); }))
    return true;
  const std::size_t last = stem.find_last_of("._-");
  if (last == std::string::npos || !is_undo_word(std::string_view{stem}.substr(last + 1))) return false;
  // 7_scale_down may be a migration in its own right; it undoes one only if that one is here.
  return stem[last] == '.' || stems.contains(stem.substr(0, last)) ||
         stems.contains(stem.substr(0, last + 1) + "up");
}

// Numbers compare by value, and V1__a comes before V1.1__b and V1_2__c.
std::string order_key(std::string_view stem) {
  std::string key;
  for (std::size_t i = 0; i < stem.size();) {
    if (is_digit(stem[i])) {
      while (stem[i] == '0' && i + 1 < stem.size() && is_digit(stem[i + 1])) ++i;
      const std::size_t end = std::min(stem.find_first_not_of("0123456789", i), stem.size());
      key += fmt::format("{:03}{}", end - i, stem.substr(i, end - i));
      i = end;
    } else if (stem[i] == '/' || stem[i] == '.' || stem[i] == '_' || stem[i] == '-') {
      key += i + 1 < stem.size() && is_digit(stem[i + 1]) && stem[i] != '/' ? '\2' : '\1';
      ++i;
    } else {
      key += stem[i++];
    }
  }
  return key;
}

void list_folder(const fs::path& folder, std::vector<std::string>& files) {
  std::vector<std::pair<std::string, std::string>> found;  // stem and path
  std::set<std::string> stems;
  for (fs::recursive_directory_iterator entry{folder}, end; entry != end; ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (to_lower(entry->path().extension().string()) == ".sql" && !entry->is_directory()) {
      found.emplace_back(to_lower(entry->path().lexically_relative(folder).replace_extension().string()),
                         entry->path().string());
      stems.insert(found.back().first);
    }
  }
  std::erase_if(found, [&](const auto& file) { return undoes(file.first, stems); });
  if (found.empty()) throw SqlError{fmt::format("there is no .sql file in {}", folder.string())};
  for (auto& [stem, path] : found) {
    // Flyway orders by version whatever the subfolder, and runs its repeatable scripts last.
    const std::string name = fs::path{stem}.filename().string();
    stem = name.starts_with("r__") ? '\xFF' + order_key(name)
                                   : order_key(has_version_prefix(name, 'v') ? name : stem);
  }
  std::sort(found.begin(), found.end());
  for (auto& [key, path] : found) files.push_back(std::move(path));
}

}  // namespace

std::vector<std::string> list_sql_files(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    try {
      if (fs::is_directory(path)) {
        list_folder(path, files);
      } else {
        files.push_back(path);
      }
    } catch (const fs::filesystem_error& error) {
      throw SqlError{fmt::format("cannot read {}: {}", path, error.code().message())};
    }
  }
  return files;
}

}  // namespace rowcast::schema
