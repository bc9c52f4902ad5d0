#include "schema/syntax.hpp"

namespace rowcast::schema {
namespace {

using ColumnAction = ColumnEdit::Action;
using ConstraintAction = ConstraintEdit::Action;

class AlterParser {
 public:
  AlterParser(Tokens& tokens, TableEdit& edit) : tokens_{tokens}, edit_{edit} {}

  void parse() {
    while (!tokens_.at_end() && !tokens_.peek().is(";")) {
      offset_ = tokens_.peek().offset;
      const bool was_option = !accept_clause();
      if (was_option && !accept_table_option(tokens_, edit_)) tokens_.fail("a clause of ALTER TABLE");
      if (!tokens_.accept(",") && !was_option && !tokens_.peek().is_any({"PARTITION", "REMOVE"})) return;
    }
  }

 private:
  bool accept_clause() {
    if (accept_partition_clause()) return true;
    if (tokens_.accept("ADD")) {
      parse_add();
    } else if (tokens_.accept("DROP")) {
      parse_drop();
    } else if (tokens_.peek().is_any({"MODIFY", "CHANGE"})) {
      const bool has_new_name = tokens_.take().is("CHANGE");
      ColumnEdit& column = parse_old_column(ColumnAction::redefine);
      if (has_new_name) column.definition.column.name = tokens_.name();
      parse_placed_column(column);
    } else if (tokens_.accept("RENAME")) {
      parse_rename();
    } else if (tokens_.accept("ALTER")) {
      parse_alter();
    } else if (tokens_.accept_all({"CONVERT", "TO"})) {
      edit_.convert_to = {};
      if (!accept_charset_clause(tokens_, edit_.convert_to)) tokens_.fail("CHARACTER SET");
      accept_charset_clause(tokens_, edit_.convert_to);
    } else if (tokens_.accept_all({"ORDER", "BY"})) {
      skip_rest();
    } else {
      return accept_algorithm_or_lock(tokens_) ||
             tokens_.accept_any({"FORCE", "SECONDARY_LOAD", "SECONDARY_UNLOAD"}) ||
             accept_pair({"ENABLE", "DISABLE"}, "KEYS") || accept_pair({"DISCARD", "IMPORT"}, "TABLESPACE") ||
             accept_pair({"WITH", "WITHOUT"}, "VALIDATION") || accept_pair({"UPGRADE"}, "PARTITIONING");
    }
    return true;
  }

  bool accept_pair(std::initializer_list<std::string_view> firsts, std::string_view second) {
    return tokens_.peek().is_any(firsts) && tokens_.accept_all({tokens_.peek().text, second});
  }

  // Stops at a word that can only start the next statement, so that a missing semicolon hides nothing.
  void skip_rest() {
    while (!tokens_.at_end() && !tokens_.peek().is_any({";", "CREATE", "ALTER", "DROP", "RENAME"}))
      tokens_.skip();
  }

  bool accept_partition_clause() {
    if (tokens_.accept_all({"REMOVE", "PARTITIONING"})) {
      edit_.partitioned = false;
    } else if (tokens_.accept_all({"CONVERT", "PARTITION"})) {
      tokens_.name();
      tokens_.expect("TO");
      tokens_.expect("TABLE");
      edit_.partition_to_table = tokens_.table_name();
    } else if (tokens_.accept_all({"CONVERT", "TABLE"})) {
      edit_.table_to_partition = tokens_.table_name();
      skip_rest();
    } else if (accept_pair({"ADD", "DROP", "DISCARD", "IMPORT", "TRUNCATE", "COALESCE", "REORGANIZE",
                            "EXCHANGE", "ANALYZE", "CHECK", "OPTIMIZE", "REBUILD", "REPAIR"},
                           "PARTITION")) {
      skip_rest();
    } else {
      return accept_partitioning(tokens_, edit_);
    }
    return true;
  }

  ColumnEdit& parse_old_column(ColumnAction action) {
    tokens_.accept("COLUMN");
    ColumnEdit& column = edit_.columns.emplace_back();
    column.action = action;
    column.offset = offset_;
    column.conditional = accept_if_exists(tokens_);
    column.definition.column.name = column.old_name = tokens_.name();
    return column;
  }

  void parse_placed_column(ColumnEdit& column) {
    parse_column(tokens_, column, edit_);
    if (tokens_.accept("FIRST")) {
      column.after = "";
    } else if (tokens_.accept("AFTER")) {
      column.after = tokens_.name();
    }
  }

  ConstraintEdit& parse_old_constraint(ConstraintAction action) {
    const bool conditional = accept_if_exists(tokens_);
    return edit_.constraints.emplace_back(ConstraintEdit{action, tokens_.name(), "", conditional, offset_});
  }

  void parse_add() {
    if (accept_constraint(tokens_, edit_)) return;
    if (tokens_.accept_all({"SYSTEM", "VERSIONING"})) {
      edit_.system_versioned = true;
      return;
    }
    tokens_.accept("COLUMN");
    const bool conditional = accept_if_not_exists(tokens_);
    if (tokens_.peek().is("(")) return parse_table_elements(tokens_, conditional, edit_);
    ColumnEdit& column = edit_.columns.emplace_back();
    column.conditional = conditional;
    column.offset = offset_;
    column.definition.column.name = tokens_.name();
    parse_placed_column(column);
  }

  void parse_drop() {
    if (tokens_.accept_all({"PRIMARY", "KEY"})) {
      edit_.constraints.push_back({ConstraintAction::drop_key, "PRIMARY", "", false, offset_});
    } else if (tokens_.accept_any({"KEY", "INDEX"})) {
      parse_old_constraint(ConstraintAction::drop_key);
    } else if (tokens_.accept_all({"FOREIGN", "KEY"})) {
      parse_old_constraint(ConstraintAction::drop_foreign_key);
    } else if (tokens_.accept("CHECK")) {
      parse_old_constraint(ConstraintAction::drop_check);
    } else if (tokens_.accept("CONSTRAINT")) {
      parse_old_constraint(ConstraintAction::drop_any);
    } else if (tokens_.accept_all({"SYSTEM", "VERSIONING"})) {
      edit_.system_versioned = false;
    } else if (tokens_.accept_all({"PERIOD", "FOR"}) ||
               tokens_.accept_all({"PERIOD", "IF", "EXISTS", "FOR"})) {
      tokens_.name();
    } else {
      parse_old_column(ColumnAction::drop);
      tokens_.accept_any({"RESTRICT", "CASCADE"});
    }
  }

  void parse_rename() {
    if (tokens_.peek().is("COLUMN")) {
      ColumnEdit& column = parse_old_column(ColumnAction::rename);
      tokens_.expect("TO");
      column.definition.column.name = tokens_.name();
    } else if (tokens_.accept_any({"KEY", "INDEX"})) {
      ConstraintEdit& key = parse_old_constraint(ConstraintAction::rename_key);
      tokens_.expect("TO");
      key.new_name = tokens_.name();
    } else {
      tokens_.accept_any({"TO", "AS", "="});
      edit_.new_name = tokens_.table_name();
    }
  }

  void parse_alter() {
    if (tokens_.accept_any({"INDEX", "KEY"})) {
      ConstraintEdit& key = parse_old_constraint(ConstraintAction::rename_key);
      key.new_name = key.name;
      tokens_.accept("NOT");
      if (!tokens_.accept_any({"VISIBLE", "INVISIBLE", "IGNORED"})) tokens_.fail("VISIBLE or INVISIBLE");
    } else if (tokens_.accept_any({"CHECK", "CONSTRAINT"})) {
      ConstraintEdit& check = parse_old_constraint(ConstraintAction::enforce);
      if (tokens_.accept("NOT")) check.action = ConstraintAction::relax;
      tokens_.expect("ENFORCED");
    } else {
      parse_alter_column(parse_old_column(ColumnAction::set_default));
    }
  }

  void parse_alter_column(ColumnEdit& column) {
    if (tokens_.accept_all({"DROP", "DEFAULT"})) return;
    tokens_.expect("SET");
    if (tokens_.peek().is_any({"VISIBLE", "INVISIBLE"})) {
      column.action = ColumnAction::set_visibility;
      column.definition.column.invisible = tokens_.take().is("INVISIBLE");
    } else {
      tokens_.expect("DEFAULT");
      column.definition.default_value = parse_default(tokens_);
    }
  }

  Tokens& tokens_;
  TableEdit& edit_;
  std::size_t offset_ = 0;  // of the clause
};

}  // namespace

void skip_lock_wait(Tokens& tokens) {
  if (!tokens.accept("NOWAIT") && tokens.accept("WAIT")) tokens.take();
}

void parse_alter_table(Tokens& tokens, ParsedStatement& statement) {
  skip_lock_wait(tokens);
  TableEdit& edit = statement.edit;
  AlterParser{tokens, edit}.parse();
  for (const ColumnEdit& column : edit.columns) {
    if (column.action != ColumnAction::add && column.old_name != column.definition.column.name) {
      statement.renamed_columns.push_back({column.old_name, column.definition.column.name});
    }
  }
  if (edit.new_name == statement.tables[0]) edit.new_name.reset();
  if (edit.new_name) statement.renamed_tables.push_back({statement.tables[0], *edit.new_name});
  for (const auto* other : {&edit.new_name, &edit.partition_to_table, &edit.table_to_partition}) {
    if (*other) statement.tables.push_back(**other);
  }
}

void parse_drop_index(Tokens& tokens, ParsedStatement& statement) {
  const bool conditional = accept_if_exists(tokens);
  const std::size_t offset = tokens.peek().offset;
  statement.edit.constraints.push_back({ConstraintAction::drop_key, tokens.name(), "", conditional, offset});
  tokens.expect("ON");
  statement.name_offset = tokens.peek().offset;
  statement.tables.push_back(tokens.table_name());
  skip_lock_wait(tokens);
  while (accept_algorithm_or_lock(tokens)) {
  }
}

}  // namespace rowcast::schema
