// What CREATE TABLE and ALTER TABLE do to keys, foreign keys and checks.

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "schema/syntax.hpp"

namespace rowcast::schema {
namespace {

constexpr std::size_t most_constraints = 4096;  // of each kind; servers allow 64 keys

template <typename Items>
auto* find_named(Items& items, std::string_view name) {
  const auto found =
      std::ranges::find_if(items, [&](const auto& item) { return same_column_name(item.name, name); });
  return found == items.end() ? nullptr : &*found;
}

template <typename Item>
bool erase_named(std::vector<Item>& items, std::string_view name) {
  return std::erase_if(items, [&](const Item& item) { return same_column_name(item.name, name); }) != 0;
}

[[noreturn]] void fail_duplicate(const Table& table, std::string_view kind, const std::string& name,
                                 std::size_t offset) {
  throw SqlError{
      fmt::format("table {} already has a {} {}", quote_name(table.name.table), kind, quote_name(name)),
      offset};
}

// Spells a column's name as its definition does.
void respell(const Table& table, std::string& column, std::size_t offset) {
  const std::optional<std::size_t> index = table.find_column(column);
  if (!index) {
    throw SqlError{fmt::format("table {} has no column {} for this key", quote_name(table.name.table),
                               quote_name(column)),
                   offset};
  }
  column = table.columns[*index].name;
}

// The highest n among names of the form <prefix>n.
template <typename Item>
unsigned highest_number(const std::vector<Item>& items, const std::string& prefix) {
  unsigned highest = 0;
  for (const Item& item : items) {
    unsigned number = 0;
    if (item.name.starts_with(prefix))
      std::from_chars(item.name.data() + prefix.size(), item.name.data() + item.name.size(), number);
    highest = std::max(highest, number);
  }
  return highest;
}

template <typename Item>
void replace_prefix(std::vector<Item>& items, const std::string& from, const std::string& to) {
  for (Item& item : items) {
    if (item.name.starts_with(from)) item.name.replace(0, from.size(), to);
  }
}

void sort_constraints(Table& table) {
  std::ranges::sort(table.foreign_keys, {}, &ForeignKey::name);
  std::ranges::sort(table.checks, {}, &Check::name);
}

bool starts_with_parts(const Key& key, const Key& start, ServerVersion version) {
  const auto same = [version](const KeyPart& a, const KeyPart& b) {
    return a.column == b.column && a.prefix_length == b.prefix_length &&
           (a.descending == b.descending || version.is_mariadb());
  };
  return key.kind != KeyKind::fulltext && key.parts.size() >= start.parts.size() &&
         std::equal(start.parts.begin(), start.parts.end(), key.parts.begin(), same);
}

// A server's catalog does not say which keys are automatic, but one that a new key may take the name of must
// be.
bool may_be_automatic(const Table& table, const Key& key) {
  return key.kind == KeyKind::plain &&
         std::ranges::any_of(table.foreign_keys, [&](const ForeignKey& foreign) {
           return std::ranges::equal(foreign.columns, key.parts, {}, {}, &KeyPart::column);
         });
}

// Of two keys that start alike, an automatic one gives way. Returns whether the new key is needed.
bool displace_automatic_key(Table& table, const Table& before, const Key& key, ServerVersion version) {
  for (auto old = table.keys.begin(); old != table.keys.end(); ++old) {
    const bool old_is_automatic =
        old->automatic ||
        (!key.automatic && same_column_name(old->name, key.name) && may_be_automatic(table, *old));
    if (old_is_automatic && starts_with_parts(key, *old, version)) {
      table.keys.erase(old);
      return true;
    }
    const Key* settled = find_named(before.keys, old->name);
    if (key.automatic && (settled == nullptr || !settled->hashed) && starts_with_parts(*old, key, version))
      return false;
  }
  return true;
}

void add_keys(Table& table, const Table& before, const TableEdit& edit, ServerVersion version) {
  // Dropping a column may have made two of the old keys alike.
  for (Key& key : std::exchange(table.keys, {})) {
    if (displace_automatic_key(table, before, key, version)) table.keys.push_back(std::move(key));
  }
  for (const auto& [written, conditional, offset] : edit.keys) {
    Key key = written;
    if (key.kind == KeyKind::primary) key.name = "PRIMARY";
    if (conditional && find_named(table.keys, key.name.empty() ? key.parts[0].column : key.name) != nullptr)
      continue;
    for (KeyPart& part : key.parts) {
      if (!part.column.empty()) respell(table, part.column, offset);
    }
    if (!displace_automatic_key(table, before, key, version)) continue;
    const Key* namesake = key.name.empty() ? nullptr : find_named(table.keys, key.name);
    if (namesake != nullptr && !namesake->automatic && !key.automatic)
      fail_duplicate(table, "key", key.name, offset);
    table.keys.push_back(std::move(key));
  }
  for (Key& key : table.keys) {
    if (!key.name.empty()) continue;
    const std::string stem = key.parts[0].column.empty() ? "functional_index" : key.parts[0].column;
    std::string name = stem;
    for (unsigned n = 2; find_named(table.keys, name) != nullptr || equal_ignoring_case(name, "PRIMARY"); ++n)
      name = fmt::format("{}_{}", stem, n);
    key.name = std::move(name);
  }
}

void add_foreign_keys(Table& table, const Table& before, const TableEdit& edit) {
  // Other engines read foreign keys and forget them.
  if (edit.foreign_keys.empty() || (table.engine != "innodb" && table.engine != "ndbcluster")) return;
  const std::string prefix = table.name.table + "_ibfk_";
  unsigned number = highest_number(before.foreign_keys, prefix);
  for (const auto& [written, conditional, offset] : edit.foreign_keys) {
    ForeignKey key = written;
    if (key.name.empty()) key.name = prefix + std::to_string(++number);
    if (find_named(table.foreign_keys, key.name) != nullptr) {
      if (conditional) continue;
      fail_duplicate(table, "foreign key", key.name, offset);
    }
    for (std::string& column : key.columns) respell(table, column, offset);
    if (key.parent.database.empty()) key.parent.database = table.name.database;
    table.foreign_keys.push_back(std::move(key));
  }
}

void add_checks(Table& table, const TableEdit& edit, ServerVersion version) {
  // MySQL before 8.0.16 reads checks and forgets them.
  if (edit.checks.empty() || version.number < 80016) return;
  const std::string prefix = version.is_mariadb() ? "CONSTRAINT_" : table.name.table + "_chk_";
  unsigned number = version.is_mariadb() ? 0 : highest_number(table.checks, prefix);
  for (const auto& [written, conditional, offset] : edit.checks) {
    Check check = written;
    while (written.name.empty() && (check.name.empty() || find_named(table.checks, check.name) != nullptr)) {
      check.name = prefix + std::to_string(++number);
    }
    if (find_named(table.checks, check.name) != nullptr) {
      if (conditional) continue;
      fail_duplicate(table, "check", check.name, offset);
    }
    table.checks.push_back(std::move(check));
  }
}

bool edit_constraint(Table& table, const ConstraintEdit& edit,
                     std::vector<std::pair<std::string, std::string>>& renames) {
  switch (edit.action) {
    case ConstraintEdit::Action::drop_key: return erase_named(table.keys, edit.name);
    case ConstraintEdit::Action::drop_foreign_key:
      return erase_named(table.foreign_keys, edit.name) || table.engine != "innodb";
    case ConstraintEdit::Action::drop_check: return erase_named(table.checks, edit.name);
    case ConstraintEdit::Action::drop_any:
      return erase_named(table.checks, edit.name) || erase_named(table.foreign_keys, edit.name) ||
             erase_named(table.keys, edit.name);
    case ConstraintEdit::Action::rename_key: {
      const Key* key = find_named(table.keys, edit.name);
      if (key != nullptr && edit.name != edit.new_name) renames.emplace_back(key->name, edit.new_name);
      return key != nullptr;
    }
    case ConstraintEdit::Action::enforce:
    case ConstraintEdit::Action::relax: break;
  }
  Check* check = find_named(table.checks, edit.name);
  if (check != nullptr) check->enforced = edit.action == ConstraintEdit::Action::enforce;
  return check != nullptr;
}

// Fits each prefix to its column, and returns the key's length in bytes, or a huge one for a whole TEXT or
// BLOB.
std::uint64_t settle_prefixes(const Table& table, Key& key, std::uint32_t most_bytes) {
  std::uint64_t bytes = 0;
  for (KeyPart& part : key.parts) {
    const std::optional<std::size_t> index = table.find_column(part.column);
    if (!index) continue;
    const ColumnType& type = table.columns[*index].type;
    if (type.kind == TypeKind::geometry && key.kind != KeyKind::spatial) {
      if (type.geometry != GeometryKind::point && part.prefix_length == 0) bytes += UINT32_MAX;
      continue;
    }
    if (!type.is_string() || key.kind == KeyKind::fulltext) {
      part.prefix_length = 0;
      bytes += type.kind == TypeKind::integer ? type.length : 8;
      continue;
    }
    const std::uint32_t whole = type.kind == TypeKind::long_string ? UINT32_MAX : type.length;
    std::uint32_t characters = part.prefix_length == 0 ? whole : std::min(part.prefix_length, whole);
    const bool tiny = type.kind == TypeKind::long_string && type.length == 1;
    if (key.kind == KeyKind::plain)
      characters = std::min({characters, most_bytes / type.charset->max_bytes, tiny ? 255U : characters});
    part.prefix_length = characters == whole ? 0 : characters;
    bytes += std::uint64_t{characters} * type.charset->max_bytes;
  }
  return bytes;
}

// The order in which servers keep keys, which decides the one that stands in for a missing primary key.
unsigned rank(const Table& table, const Key& key, ServerVersion version) {
  if (key.kind == KeyKind::primary) return 0;
  if (key.kind != KeyKind::unique) return key.kind == KeyKind::fulltext ? 11 : 10;
  if (key.hashed) return 9;
  bool nullable = false;
  bool partial = false;
  bool computed = false;
  for (const KeyPart& part : key.parts) {
    const std::optional<std::size_t> index = table.find_column(part.column);
    nullable |= !index || table.columns[*index].nullable;
    partial |= part.prefix_length != 0;
    computed |=
        !version.is_mariadb() && (!index || table.columns[*index].generated == Generated::virtual_column);
  }
  return 1 + (nullable ? 4 : 0) + (partial ? 2 : 0) + (computed ? 1 : 0);
}

}  // namespace

void drop_constraints(Table& table, const TableEdit& edit) {
  std::vector<std::pair<std::string, std::string>> renames;
  for (const ConstraintEdit& constraint : edit.constraints) {
    if (!edit_constraint(table, constraint, renames) && !constraint.conditional) {
      throw SqlError{fmt::format("table {} has no key or constraint {}", quote_name(table.name.table),
                                 quote_name(constraint.name)),
                     constraint.offset};
    }
  }
  for (Key& key : table.keys) {
    const auto rename = std::ranges::find(renames, key.name, &std::pair<std::string, std::string>::first);
    if (rename == renames.end()) continue;
    key.name = rename->second;
    key.automatic = false;
  }
}

void add_constraints(Table& table, const Table& before, const TableEdit& edit, ServerVersion version) {
  if (std::max({table.keys.size() + edit.keys.size(), table.checks.size() + edit.checks.size()}) >
      most_constraints) {
    throw SqlError{fmt::format("a table can have at most {} keys and as many checks", most_constraints)};
  }
  add_keys(table, before, edit, version);
  add_foreign_keys(table, before, edit);
  add_checks(table, edit, version);
  sort_constraints(table);
}

void settle_keys(Table& table, ServerVersion version) {
  const std::uint32_t most_bytes = table.engine == "myisam" ? 1000 : 3072;
  for (Key& key : table.keys) {
    const bool too_long = settle_prefixes(table, key, most_bytes) > most_bytes;
    key.hashed = version.is_mariadb() && key.kind == KeyKind::unique && table.engine != "memory" &&
                 (key.hashed || too_long);
    for (KeyPart& part : key.parts) part.descending &= !key.hashed;
  }
  std::ranges::stable_sort(table.keys, {}, [&](const Key& key) { return rank(table, key, version); });
}

void rename_table(Table& table, const TableName& name) {
  replace_prefix(table.foreign_keys, table.name.table + "_ibfk_", name.table + "_ibfk_");
  replace_prefix(table.checks, table.name.table + "_chk_", name.table + "_chk_");
  sort_constraints(table);
  table.name = name;
}

void copy_structure(Table& table, const TableName& name, ServerVersion version) {
  table.name = name;
  table.foreign_keys.clear();
  if (version.is_mariadb()) return;
  for (std::size_t i = 0; i < table.checks.size(); ++i)
    table.checks[i].name = fmt::format("{}_chk_{}", name.table, i + 1);
  sort_constraints(table);
}

}  // namespace rowcast::schema
