// What a statement does to the catalog as a whole.

#include <fmt/core.h>

#include "schema/syntax.hpp"

namespace rowcast::schema {
namespace {

using Verb = ParsedStatement::Verb;

class CatalogEditor {
 public:
  CatalogEditor(const ParsedStatement& statement, Catalog& catalog, bool partial)
      : statement_{statement}, catalog_{catalog}, tables_{catalog.tables}, partial_{partial} {}

  void run() {
    switch (statement_.kind) {
      case StatementKind::data_change:
        if (statement_.from_select) create_from_select();
        break;
      case StatementKind::create_table: return create();
      case StatementKind::alter_table: return alter();
      case StatementKind::drop_table: return drop();
      case StatementKind::rename_table: return rename();
      case StatementKind::database: return edit_database();
      default: break;
    }
  }

 private:
  [[noreturn]] void fail(std::string_view problem, const TableName& name) const {
    throw SqlError{fmt::format("table {} {}",
                               name.database.empty() ? quote_name(name.table) : quote_name(name), problem),
                   statement_.name_offset};
  }

  void require(bool exists, const TableName& name) const {
    if (!exists && !partial_ && !statement_.conditional) fail("does not exist", name);
  }

  [[nodiscard]] std::string database_collation(const std::string& database) const {
    const auto found = catalog_.database_collations.find(database);
    return found != catalog_.database_collations.end() ? found->second : server_collation(statement_.session);
  }

  // Whether CREATE TABLE makes a table.
  [[nodiscard]] bool creates() const {
    const bool exists = tables_.contains(statement_.tables[0]);
    if (statement_.conditional) return !exists && !partial_;
    if (exists && !partial_ && !statement_.or_replace) fail("already exists", statement_.tables[0]);
    return true;
  }

  void create_from_select() {
    if (!creates()) return;
    if (!partial_)
      fail(
          "gets its columns from a query, and only a server can tell their types: define the table, then "
          "fill it with INSERT",
          statement_.tables[0]);
    tables_.erase(statement_.tables[0]);
  }

  void create() {
    if (!creates()) return;
    const TableName& name = statement_.tables[0];
    if (!statement_.like) {
      store(edit_table(Table{name}, statement_.edit, database_collation(name.database), statement_.session));
    } else if (const Table* model = catalog_.find(*statement_.like)) {
      Table table = *model;
      copy_structure(table, name, statement_.session.version);
      store(std::move(table));
    } else if (partial_) {
      tables_.erase(name);
    } else {
      fail("does not exist", *statement_.like);
    }
  }

  void store(Table table) {
    for (ForeignKey& key : table.foreign_keys) {
      complete_parent_columns(key, key.parent == table.name ? &table : catalog_.find(key.parent));
    }
    const TableName name = table.name;
    tables_.insert_or_assign(name, std::move(table));
  }

  void complete_parent_columns(ForeignKey& key, const Table* parent) const {
    if (key.parent_columns.empty()) {
      const Key* primary =
          parent != nullptr && !statement_.session.version.is_mariadb() ? parent->row_key() : nullptr;
      if (primary == nullptr) key.parent_columns = key.columns;
      for (std::size_t i = 0; primary != nullptr && i < primary->parts.size(); ++i)
        key.parent_columns.push_back(primary->parts[i].column);
    }
    if (parent == nullptr) return;
    for (std::string& column : key.parent_columns) {
      if (const std::optional<std::size_t> index = parent->find_column(column))
        column = parent->columns[*index].name;
    }
  }

  template <typename Change>
  void for_each_reference(const TableName& parent, const Change& change) {
    for (auto& [name, table] : tables_) {
      for (ForeignKey& key : table.foreign_keys) {
        if (key.parent == parent) change(key);
      }
    }
  }

  void alter() {
    const TableName& name = statement_.tables[0];
    const TableEdit& edit = statement_.edit;
    const Table* before = catalog_.find(name);
    require(before != nullptr, name);
    if (before == nullptr && !partial_) return;
    if (edit.new_name && !partial_ && tables_.contains(*edit.new_name))
      fail("already exists", *edit.new_name);
    if (before != nullptr) {
      Table table = edit_table(*before, edit, database_collation(name.database), statement_.session);
      if (edit.partition_to_table) {
        Table part = table;
        copy_structure(part, *edit.partition_to_table, statement_.session.version);
        part.partitioned = false;
        store(std::move(part));
      }
      store(std::move(table));
    }
    if (!statement_.renamed_columns.empty()) {
      for_each_reference(name, [this](ForeignKey& key) {
        for (std::string& column : key.parent_columns) rename_column(column, statement_.renamed_columns);
      });
    }
    if (edit.table_to_partition) tables_.erase(*edit.table_to_partition);
    if (edit.new_name) move(name, *edit.new_name);
  }

  void drop() {
    for (const TableName& name : statement_.tables) require(tables_.contains(name), name);
    for (const TableName& name : statement_.tables) tables_.erase(name);
  }

  void move(const TableName& from, const TableName& to) {
    auto node = tables_.extract(from);
    if (!node && !partial_) return;
    if (node || !statement_.conditional) tables_.erase(to);
    if (node) {
      node.key() = to;
      rename_table(node.mapped(), to);
      tables_.insert(std::move(node));
    }
    for_each_reference(from, [&to](ForeignKey& key) { key.parent = to; });
  }

  void rename() {
    std::map<TableName, bool> changed;  // whether a name is taken after the renames so far
    const auto exists = [&](const TableName& name) {
      return changed.contains(name) ? changed[name] : tables_.contains(name);
    };
    for (const auto& [from, to] : statement_.renamed_tables) {
      require(exists(from), from);
      if (!exists(from)) continue;
      if (exists(to) && !partial_) fail("already exists", to);
      changed[from] = false;
      changed[to] = true;
    }
    for (const auto& [from, to] : statement_.renamed_tables) move(from, to);
  }

  void edit_database() {
    const std::string& name = statement_.database;
    const CharsetChoice& choice = statement_.edit.charset;
    const bool altering = statement_.verb == Verb::alter;
    if (statement_.verb == Verb::create && !partial_ && !statement_.conditional && !statement_.or_replace &&
        catalog_.database_collations.contains(name)) {
      throw SqlError{fmt::format("database {} already exists", quote_name(name))};
    }
    std::string collation = resolve_collation(
        choice, altering && !choice.inherit ? database_collation(name) : server_collation(statement_.session),
        statement_.session.version);
    if (statement_.verb == Verb::drop || statement_.or_replace) {
      catalog_.database_collations.erase(name);
      auto table = tables_.lower_bound({name, ""});
      while (table != tables_.end() && table->first.database == name) table = tables_.erase(table);
    }
    if (statement_.verb == Verb::drop || (altering && !choice.is_given())) return;
    if (statement_.conditional && catalog_.database_collations.contains(name)) return;
    catalog_.database_collations[name] = std::move(collation);
  }

  const ParsedStatement& statement_;
  Catalog& catalog_;
  std::map<TableName, Table>& tables_;
  bool partial_;
};

}  // namespace

void apply_statement(const ParsedStatement& statement, Catalog& catalog, bool catalog_is_partial) {
  CatalogEditor{statement, catalog, catalog_is_partial}.run();
}

}  // namespace rowcast::schema
