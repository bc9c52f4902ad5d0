// What CREATE TABLE and ALTER TABLE do to columns. The clauses of one ALTER TABLE do not run one after
// another: DROP, CHANGE and MODIFY all name columns of the old table, and AFTER names a column of the new
// one.

#include <fmt/core.h>

#include "schema/syntax.hpp"

namespace rowcast::schema {
namespace {

using Action = ColumnEdit::Action;

constexpr std::size_t most_columns = 4096;  // the servers' own limit

[[noreturn]] void fail_missing(const Table& table, const std::string& column, std::size_t offset) {
  throw SqlError{fmt::format("table {} has no column {}", quote_name(table.name.table), quote_name(column)),
                 offset};
}

// They are derived from the rest of the definition, and always come last.
void remove_implicit_columns(Table& table) {
  for (Key& key : table.keys) {
    key.hashed = false;
    std::erase_if(key.parts, [&](const KeyPart& part) {
      const std::optional<std::size_t> column = table.find_column(part.column);
      return column && table.columns[*column].role == ColumnRole::row_end;
    });
  }
  std::erase_if(table.columns, [](const Column& column) { return column.implicit; });
}

void add_version_columns(Table& table) {
  if (!table.system_versioned) return;
  if (std::ranges::find(table.columns, ColumnRole::row_end, &Column::role) == table.columns.end()) {
    for (const ColumnRole role : {ColumnRole::row_start, ColumnRole::row_end}) {
      table.columns.push_back({.name = role == ColumnRole::row_start ? "row_start" : "row_end",
                               .type = {.kind = TypeKind::timestamp, .scale = 6},
                               .nullable = false,
                               .default_value = {ColumnDefault::Kind::none},
                               .invisible = true,
                               .role = role,
                               .implicit = true});
    }
  }
  const KeyPart row_end{std::ranges::find(table.columns, ColumnRole::row_end, &Column::role)->name};
  for (Key& key : table.keys) {
    if (key.is_unique() && std::ranges::find(key.parts, row_end) == key.parts.end())
      key.parts.push_back(row_end);
  }
}

void add_index_helpers(Table& table) {
  const auto add = [&table](std::string name) {
    table.columns.push_back({.name = std::move(name),
                             .type = {.length = 8, .is_unsigned = true},
                             .invisible = true,
                             .generated = Generated::virtual_column,
                             .role = ColumnRole::index_helper,
                             .implicit = true});
  };
  std::size_t hashes = 0;
  for (const Key& key : table.keys) {
    if (key.hashed) {
      while (table.find_column(fmt::format("DB_ROW_HASH_{}", ++hashes))) {
      }
      add(fmt::format("DB_ROW_HASH_{}", hashes));
    }
    for (std::size_t i = 0; i < key.parts.size(); ++i) {
      if (key.parts[i].column.empty()) add(fmt::format("!hidden!{}!{}!0", key.name, i));
    }
  }
}

class ColumnEditor {
 public:
  ColumnEditor(Table& table, const TableEdit& edit, const SqlSession& session)
      : table_{table}, edit_{edit}, session_{session} {}

  void run() {
    if (edit_.columns.size() > 2 * most_columns) fail_too_wide();
    table_.columns.reserve(table_.columns.size() + edit_.columns.size());
    const std::vector<const ColumnEdit*> later = change_old_columns();
    for (const ColumnEdit* edit : later) add_or_move(*edit);
    for (const ColumnEdit& edit : edit_.columns) {
      if (edit.action == Action::set_default || edit.action == Action::set_visibility) adjust(edit);
    }
    if (table_.columns.size() > most_columns) fail_too_wide();
    if (table_.columns.empty()) throw SqlError{"a table needs at least one column"};
    if (has_old_timestamp_rules(session_)) give_timestamps_defaults();
    for (Check& check : own_checks_) table_.checks.push_back(std::move(check));
  }

 private:
  [[noreturn]] static void fail_too_wide() {
    throw SqlError{fmt::format("a table can have at most {} columns", most_columns)};
  }

  [[noreturn]] void fail_duplicate(const ColumnEdit& edit) const {
    throw SqlError{fmt::format("table {} already has a column {}", quote_name(table_.name.table),
                               quote_name(edit.definition.column.name)),
                   edit.offset};
  }

  Column define(const ColumnEdit& edit) {
    const ColumnDefinition& definition = edit.definition;
    try {
      if (!definition.own_check.empty())
        own_checks_.push_back({definition.column.name, definition.own_check, true, true});

      if (definition.column.type.kind == TypeKind::timestamp && !definition.default_value &&
          !definition.never_defaulted) {
        bare_timestamps_.push_back(definition.column.name);
      }
      return resolve_column(definition, table_.collation, session_);
    } catch (const SqlError& error) {
      throw SqlError{error.what(), error.offset() != 0 ? error.offset() : edit.offset};
    }
  }

  // Returns the clauses that are left for the second pass.
  std::vector<const ColumnEdit*> change_old_columns() {
    std::vector<const ColumnEdit*> later;
    std::vector<const ColumnEdit*> changes(table_.columns.size());
    for (const ColumnEdit& edit : edit_.columns) {
      if (edit.action == Action::set_default || edit.action == Action::set_visibility) continue;
      if (edit.action == Action::add) {
        if (!edit.conditional || !table_.find_column(edit.definition.column.name)) later.push_back(&edit);
        continue;
      }
      const std::optional<std::size_t> index = table_.find_column(edit.old_name);
      if (index && changes[*index] == nullptr) {
        changes[*index] = &edit;
        if (edit.after) later.push_back(&edit);
      } else if (!edit.conditional) {
        fail_missing(table_, edit.old_name, edit.offset);
      }
    }
    for (std::size_t i = changes.size(); i-- > 0;) {
      if (changes[i] != nullptr) change(i, *changes[i]);
    }
    if (!renames_.empty()) follow_renames();
    for (const ColumnEdit* edit : changes) {
      if (edit == nullptr || edit->action == Action::drop) continue;
      const auto same = [&](const Column& column) {
        return same_column_name(column.name, edit->definition.column.name);
      };
      if (std::ranges::count_if(table_.columns, same) > 1) fail_duplicate(*edit);
    }
    return later;
  }

  void change(std::size_t index, const ColumnEdit& edit) {
    Column& column = table_.columns[index];
    if (edit.action != Action::rename) {
      std::erase_if(table_.checks,
                    [&](const Check& check) { return check.of_column && check.name == column.name; });
    }
    if (edit.action == Action::drop) {
      forget(column.name);
      table_.columns.erase(table_.columns.begin() + static_cast<std::ptrdiff_t>(index));
      return;
    }
    if (column.name != edit.definition.column.name)
      renames_.push_back({column.name, edit.definition.column.name});
    if (edit.action == Action::rename) {
      column.name = edit.definition.column.name;
    } else {
      Column fresh = define(edit);
      if (column.type.has_labels() && fresh.type.is_string() && !session_.version.is_mariadb())
        keep_label_key_length(column);
      column = std::move(fresh);
    }
  }

  // A key on an ENUM or SET is one byte long, and MySQL keeps that as a prefix where a character is one byte
  // too.
  void keep_label_key_length(const Column& column) {
    const std::vector<std::string>& labels = column.type.labels;
    const bool one_character =
        (column.type.kind == TypeKind::enumeration || labels.size() == 1) &&
        std::ranges::all_of(labels, [](const std::string& label) { return label.size() <= 1; });
    if (column.type.charset->max_bytes != 1 || one_character) return;
    for (Key& key : table_.keys) {
      for (KeyPart& part : key.parts) {
        if (part.column == column.name) part.prefix_length = 1;
      }
    }
  }

  void forget(const std::string& column) {
    const auto is_readded = [&](const ColumnEdit& edit) {
      return edit.action == Action::add && same_column_name(edit.definition.column.name, column);
    };
    std::erase_if(table_.checks, [&](const Check& check) {
      return !check.of_column && mentions_column(check.expression, column);
    });
    // Keys find their columns by name, so they pass to a new column of the same name.
    if (std::ranges::any_of(edit_.columns, is_readded)) return;
    for (Key& key : table_.keys)
      std::erase_if(key.parts, [&](const KeyPart& part) { return part.column == column; });
    std::erase_if(table_.keys, [](const Key& key) { return key.parts.empty(); });
  }

  void follow_renames() {
    for (Key& key : table_.keys) {
      for (KeyPart& part : key.parts) rename_column(part.column, renames_);
    }
    for (ForeignKey& key : table_.foreign_keys) {
      for (std::string& column : key.columns) rename_column(column, renames_);
    }
    for (Check& check : table_.checks) {
      if (check.of_column) rename_column(check.name, renames_);
      check.expression = with_columns_renamed(check.expression, renames_);
    }
    for (Column& column : table_.columns) {
      column.generation = with_columns_renamed(column.generation, renames_);
      if (column.default_value.kind == ColumnDefault::Kind::expression) {
        column.default_value.text = with_columns_renamed(column.default_value.text, renames_);
      }
    }
  }

  void add_or_move(const ColumnEdit& edit) {
    std::vector<Column>& columns = table_.columns;
    const std::optional<std::size_t> existing = table_.find_column(edit.definition.column.name);
    if (edit.action == Action::add) {
      if (existing && edit.conditional) return;
      if (existing) fail_duplicate(edit);
      columns.push_back(define(edit));
    } else if (existing) {
      const auto column = columns.begin() + static_cast<std::ptrdiff_t>(*existing);
      std::rotate(column, column + 1, columns.end());
    }
    if (!edit.after) return;
    std::size_t place = 0;
    if (!edit.after->empty()) {
      place = table_.find_column(*edit.after).value_or(columns.size()) + 1;
      if (place >= columns.size()) fail_missing(table_, *edit.after, edit.offset);
    }
    std::rotate(columns.begin() + static_cast<std::ptrdiff_t>(place), columns.end() - 1, columns.end());
  }

  void adjust(const ColumnEdit& edit) {
    const std::optional<std::size_t> index = table_.find_column(edit.old_name);
    if (!index && edit.conditional) return;
    if (!index) fail_missing(table_, edit.old_name, edit.offset);
    Column& column = table_.columns[*index];
    if (edit.action == Action::set_visibility) {
      column.invisible = edit.definition.column.invisible;
    } else if (!column.auto_increment && column.generated == Generated::no) {
      if (session_.version.is_mariadb() && column.default_value.text.starts_with("CURRENT_TIMESTAMP"))
        column.on_update_now = false;
      const auto first_timestamp = std::ranges::find(table_.columns, TypeKind::timestamp,
                                                     [](const Column& other) { return other.type.kind; });
      if (!edit.definition.default_value && !column.nullable && has_old_timestamp_rules(session_) &&
          first_timestamp - table_.columns.begin() == static_cast<std::ptrdiff_t>(*index))
        column.on_update_now = true;
      column.default_value = resolve_default(edit.definition.default_value.value_or(Literal{}), column.type);
    }
  }

  // Without explicit_defaults_for_timestamp, the table's first TIMESTAMP stamps itself and the others are
  // zero.
  void give_timestamps_defaults() {
    bool first = true;
    for (Column& column : table_.columns) {
      if (column.type.kind != TypeKind::timestamp) continue;
      if (!column.nullable && column.generated == Generated::no && column.role == ColumnRole::user &&
          std::ranges::find(bare_timestamps_, column.name) != bare_timestamps_.end()) {
        const bool stamps = first && !column.on_update_now;
        column.default_value = resolve_default(
            {stamps ? Literal::Kind::now : Literal::Kind::number, stamps ? "" : "0"}, column.type);
        column.on_update_now |= stamps;
      }
      first = false;
    }
  }

  Table& table_;
  const TableEdit& edit_;
  const SqlSession& session_;

  std::vector<RenamedColumn> renames_;
  std::vector<Check> own_checks_;
  std::vector<std::string> bare_timestamps_;  // defined here, with no default
};

void settle_nullability(Table& table, const TableEdit& edit, ServerVersion version) {
  const auto forbid_null = [&table](const std::string& name) {
    if (const std::optional<std::size_t> index = table.find_column(name))
      table.columns[*index].nullable = false;
  };
  for (const Key& key : table.keys) {
    if (key.kind != KeyKind::primary) continue;
    for (const KeyPart& part : key.parts) forbid_null(part.column);
  }
  for (const std::string& name : edit.period_columns) forbid_null(name);
  for (Column& column : table.columns) {
    if (!column.nullable && column.default_value.kind == ColumnDefault::Kind::null) {
      column.default_value.kind = ColumnDefault::Kind::none;
    }
    // Whether these servers show the zero depends on how the table was last opened.
    if (column.on_update_now && column.type.kind == TypeKind::timestamp &&
        column.default_value.kind == ColumnDefault::Kind::none && !version.is_mysql_from(80000)) {
      column.default_value = resolve_default({Literal::Kind::number, "0"}, column.type);
    }
  }
}

}  // namespace

void rename_column(std::string& column, const std::vector<RenamedColumn>& renames) {
  const auto rename =
      std::ranges::find_if(renames, [&](const RenamedColumn& r) { return same_column_name(r.from, column); });
  if (rename != renames.end()) column = rename->to;
}

Table edit_table(const Table& before, const TableEdit& edit, const std::string& database_collation,
                 const SqlSession& session) {
  Table table = before;
  remove_implicit_columns(table);
  const auto chosen = [&](const CharsetChoice& choice) {
    return resolve_collation(choice,
                             choice.inherit || table.collation.empty() ? database_collation : table.collation,
                             session.version);
  };
  const std::string converted = chosen(edit.convert_to);

  table.collation = edit.charset.is_given() ? chosen(edit.charset) : converted;
  if (!edit.engine.empty()) table.engine = edit.engine;
  table.partitioned = edit.partitioned.value_or(table.partitioned);
  table.system_versioned = edit.system_versioned.value_or(table.system_versioned);

  drop_constraints(table, edit);
  ColumnEditor{table, edit, session}.run();
  if (edit.convert_to.is_given()) {
    for (Column& column : table.columns) {
      const auto defines_it = [&](const ColumnEdit& other) {
        return (other.action == Action::add || other.action == Action::redefine) &&
               other.definition.column.name == column.name;
      };
      const auto fresh = std::ranges::find_if(edit.columns, defines_it);
      const bool is_old = fresh == edit.columns.end();
      const CharsetChoice choice{.binary_collation = !is_old && fresh->definition.charset.binary_collation};
      convert_charset(column.type, resolve_collation(choice, converted, session.version), is_old);
    }
  }
  add_constraints(table, before, edit, session.version);
  settle_nullability(table, edit, session.version);
  add_version_columns(table);
  settle_keys(table, session.version);
  add_index_helpers(table);
  return table;
}

}  // namespace rowcast::schema
