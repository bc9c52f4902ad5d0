#include "check/places.hpp"

#include <utility>

namespace rowcast::check {

void Places::record(const schema::Statement& statement, const schema::ScriptText& text) {
  if (statement.tables().empty()) return;
  if (files_.empty() || files_.back() != text.file) files_.push_back(text.file);
  const std::size_t file = files_.size() - 1;
  std::vector<Mention>& mentions = mentions_[statement.tables()[0]];
  if (statement.creates()) mentions.clear();
  const std::vector<schema::ColumnMention> columns = statement.mentioned_columns();
  if (mentions.empty()) mentions.reserve(columns.size() + 1);
  std::size_t line = text.line;
  auto counted = text.sql.begin();
  for (const auto& [name, offset] : columns) {
    const auto mention = text.sql.begin() + static_cast<std::ptrdiff_t>(offset);
    line += static_cast<std::size_t>(std::count(counted, mention, '\n'));
    counted = mention;
    mentions.push_back({std::string{name}, file, line});
  }
  for (const schema::RenamedColumn& renamed : statement.renamed_columns()) {
    const auto mention = std::find_if(mentions.rbegin(), mentions.rend(),
                                      [&](const Mention& m) { return m.column == renamed.to; });
    mentions.push_back({renamed.from, file, mention->line});
  }
  for (const auto& [from, to] : statement.renamed_tables())
    mentions_[to] = std::exchange(mentions_[from], {});
  // ALTER TABLE ... DISABLE KEYS, as a dump has it, should not hide where the table is defined.
  const bool says_nothing = text.sql.ends_with("ABLE KEYS */");
  for (const schema::TableName& table : statement.tables()) {
    if (!says_nothing) mentions_[table].push_back({"", file, text.line});
  }
}

void Places::rename_database(const std::string& from, const std::string& to) {
  std::map<schema::TableName, std::vector<Mention>> renamed;
  for (auto& [name, mentions] : mentions_)
    renamed[{name.database == from ? to : name.database, name.table}] = std::move(mentions);
  mentions_ = std::move(renamed);
}

std::optional<Place> Places::of_table(const schema::TableName& table) const { return of_column(table, ""); }

std::optional<Place> Places::of_column(const schema::TableName& table, const std::string& column) const {
  const auto found = mentions_.find(table);
  if (found == mentions_.end()) return std::nullopt;
  const auto last = std::find_if(found->second.rbegin(), found->second.rend(), [&](const Mention& mention) {
    return schema::same_column_name(mention.column, column);
  });
  if (last == found->second.rend()) return std::nullopt;
  return Place{files_[last->file], last->line};
}

}  // namespace rowcast::check
