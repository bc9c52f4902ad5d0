#include "plan/filter.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/words.hpp"

namespace rowcast::plan {
namespace {

using Rule = Filter::Rule;
using schema::StatementKind;
using schema::TableName;

// `many` and `one` are the characters that stand for any text and for any one character.
std::string to_glob(std::string_view text, std::string_view many = {}, std::string_view one = {}) {
  std::string glob;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (many.find(text[at]) != std::string_view::npos) {
      glob += '*';
    } else if (one.find(text[at]) != std::string_view::npos) {
      glob += '?';
    } else {
      if (text[at] == '\\' && !many.empty() && at + 1 < text.size()) ++at;
      glob += {'\\', text[at]};
    }
  }
  return glob;
}

TableName to_pattern(Rule rule, std::string_view text) {
  if (rule == Rule::do_db || rule == Rule::ignore_db) return {to_glob(text), "*"};
  const bool is_own = rule == Rule::include || rule == Rule::exclude;
  const bool is_wild = rule == Rule::wild_do_table || rule == Rule::wild_ignore_table;
  std::size_t dot = text.find('.');
  while (dot != 0 && dot != std::string_view::npos && text[dot - 1] == '\\') dot = text.find('.', dot + 1);
  if (dot == 0 || dot == text.size() - 1 || text.empty() || (!is_own && dot == std::string_view::npos))
    throw Failure{fmt::format("the filter '{}' is not {}DATABASE.TABLE", text, is_own ? "DATABASE or " : "")};
  const std::string_view many = is_own ? "*%" : is_wild ? "%" : "";
  const std::string_view one = is_own ? "?" : is_wild ? "_" : "";
  return {to_glob(text.substr(0, dot), many, one),
          dot == std::string_view::npos ? "*" : to_glob(text.substr(dot + 1), many, one)};
}

bool fits(const std::string& glob, const std::string& name) {
  return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

}  // namespace

void Filter::add(Rule rule, std::string_view value) {
  if (rule != Rule::rewrite_db) {
    patterns_.at(static_cast<std::size_t>(rule)).push_back(to_pattern(rule, value));
    has_patterns_ = true;
    return;
  }
  const std::string_view arrow = value.find("->") != std::string_view::npos ? "->" : "=";
  const std::size_t at = value.find(arrow);
  const std::string_view from = trim(value.substr(0, at));
  const std::string_view to = at == std::string_view::npos ? "" : trim(value.substr(at + arrow.size()));
  if (from.empty() || to.empty())
    throw Failure{fmt::format("the rewrite '{}' is not FROM=TO or 'FROM->TO'", value)};
  renames_.emplace(from, to);
}

bool Filter::matches(Rule rule, const TableName& table) const {
  return std::ranges::any_of(patterns(rule), [&](const Pattern& pattern) {
    return fits(pattern.database, table.database) && fits(pattern.table, table.table);
  });
}

bool Filter::passes_database_rules(const std::string& database) const {
  return patterns(Rule::do_db).empty() ? !matches(Rule::ignore_db, {database})
                                       : matches(Rule::do_db, {database});
}

bool Filter::passes_table_rules(const TableName& table) const {
  if (matches(Rule::do_table, table)) return true;
  if (matches(Rule::ignore_table, table)) return false;
  if (matches(Rule::wild_do_table, table)) return true;
  return !matches(Rule::wild_ignore_table, table) && patterns(Rule::do_table).empty() &&
         patterns(Rule::wild_do_table).empty();
}

bool Filter::keeps(const TableName& table) const {
  if (!has_patterns_) return true;
  const TableName target = rewritten(table);
  return !matches(Rule::exclude, table) &&
         (patterns(Rule::include).empty() || matches(Rule::include, table)) &&
         passes_database_rules(target.database) && passes_table_rules(target);
}

// Only a pattern for every table fits the empty name, so that name stands for the tables that no rule names.
Filter::Share Filter::share_of(const std::string& database) const {
  const std::string target = rewritten(database);
  if (matches(Rule::exclude, {database}) || !passes_database_rules(target)) return Share::none;
  if (is_native_) {
    const bool passes =
        matches(Rule::wild_do_table, {target}) ||
        (!matches(Rule::wild_ignore_table, {target}) && patterns(Rule::wild_do_table).empty());
    return passes ? Share::all : Share::none;
  }
  const auto names_some = [&](Rule rule) {
    return std::ranges::any_of(patterns(rule), [&](const Pattern& pattern) {
      return fits(pattern.database, rule <= Rule::exclude ? database : target);
    });
  };
  if (keeps({database})) {
    return std::ranges::any_of(std::array{Rule::exclude, Rule::ignore_table, Rule::wild_ignore_table},
                               names_some)
               ? Share::some
               : Share::all;
  }
  return std::ranges::any_of(std::array{Rule::include, Rule::do_table, Rule::wild_do_table}, names_some)
             ? Share::some
             : Share::none;
}

Filter::Share Filter::share_of(const log::LoggedStatement& logged) const {
  if (!has_patterns_) return Share::all;
  const schema::Statement statement = logged.parse();
  const auto all_unless_none = [](Share share) { return share == Share::none ? share : Share::all; };
  if (statement.kind() == StatementKind::database) {
    return statement.drops() ? share_of(statement.database())
                             : all_unless_none(share_of(statement.database()));
  }
  if (is_native_ && !passes_database_rules(rewritten(logged.context.database))) return Share::none;

  std::vector<TableName> tables = statement.tables();
  if (statement.kind() == StatementKind::account) tables = {{"mysql", "user"}};
  if (tables.empty())
    tables = {schema::owner_of(logged.utf8(), logged.session()).value_or(TableName{"mysql"})};
  if (tables.front().table.empty())
    return is_native_ ? Share::all : all_unless_none(share_of(tables.front().database));
  const auto kept = std::ranges::count_if(tables, [this](const TableName& table) {
    return is_native_ ? passes_table_rules(rewritten(table)) : keeps(table);
  });
  return kept == 0 ? Share::none : kept == std::ssize(tables) ? Share::all : Share::some;
}

std::string Filter::rewritten(const std::string& database) const {
  const auto found = renames_.find(database);
  return found == renames_.end() ? database : found->second;
}

log::LoggedStatement Filter::rewritten(const log::LoggedStatement& logged) const {
  log::LoggedStatement result = logged;
  result.context.database = rewritten(logged.context.database);
  if (is_native_ || renames_.empty()) return result;
  const std::string utf8 = logged.utf8();
  std::string renamed = schema::with_databases_renamed(utf8, logged.session(), renames_);
  if (renamed != utf8) {
    result.sql = std::move(renamed);
    result.context.client_charset = schema::find_charset("utf8mb4");
  }
  return result;
}

}  // namespace rowcast::plan
