#include "typeconv/pairing.hpp"

#include <algorithm>

namespace rowcast::typeconv {
namespace {

using schema::quote_name;
using schema::TypeKind;

// Takes a name, bare or in backticks, and the separator after it, off the front of `text`.
std::optional<std::string> take_name(std::string_view& text, char separator) {
  std::string name;
  if (text.starts_with('`')) {
    for (text.remove_prefix(1); !text.starts_with('`') || text.starts_with("``"); text.remove_prefix(1)) {
      if (text.empty()) return std::nullopt;
      if (text.starts_with("``")) text.remove_prefix(1);
      name += text.front();
    }
    text.remove_prefix(1);
  } else {
    name = text.substr(0, text.find(separator));
    text.remove_prefix(name.size());
  }
  if (separator == '\0') return text.empty() ? std::optional{name} : std::nullopt;
  if (name.empty() || !text.starts_with(separator)) return std::nullopt;
  text.remove_prefix(1);
  return name;
}

const ColumnRename* find_rename(const PairingRules& rules, const schema::TableName& table,
                                const std::string& name) {
  const auto found = std::ranges::find_if(rules.renames, [&](const ColumnRename& rename) {
    return rename.table == table && schema::same_column_name(rename.source_name, name);
  });
  return found == rules.renames.end() ? nullptr : &*found;
}

// Two columns are in the same place if they have the same number, or follow the same pair of columns.
void refuse_possible_rename(const SourceTable& source, std::size_t lone, const schema::Table& replica,
                            const Pairing& pairing) {
  std::optional<std::size_t> source_anchor;
  for (const std::optional<std::size_t>& paired : pairing) {
    if (paired && *paired < lone) source_anchor = std::max(source_anchor, paired);
  }
  std::optional<std::size_t> replica_anchor;
  for (std::size_t index = has_generated_key(replica) && !pairing[0] ? 1 : 0; index < pairing.size();
       ++index) {
    const schema::Column& column = replica.columns[index];
    if (pairing[index]) replica_anchor = pairing[index];
    if (pairing[index] || column.role != schema::ColumnRole::user) continue;
    if (index != lone && replica_anchor != source_anchor) continue;
    const std::string old_name = fmt::format("{}.{}", to_string(source.name), source.column_name(lone));
    throw Refusal{fmt::format("only the source has column {}, and only the replica has {} in its place",
                              quote_name(source.column_name(lone)), quote_name(column.name)),
                  fmt::format("if it was renamed, add --rename-column {0}={1}; if it was dropped, add "
                              "--rename-column {0}=",
                              old_name, column.name)};
  }
}

Pairing pair_by_name(const SourceTable& source, const schema::Table& replica, const PairingRules& rules) {
  Pairing pairing(replica.columns.size());
  std::vector<std::size_t> lone;
  std::vector<std::size_t> unrenamed;
  for (std::size_t index = 0; index < source.columns.size(); ++index) {
    if (is_index_helper(source.columns[index])) continue;
    const ColumnRename* rename = find_rename(rules, source.name, source.column_name(index));
    if (rename == nullptr) unrenamed.push_back(index);
    if (rename == nullptr || rename->replica_name.empty()) continue;
    const std::optional<std::size_t> partner = replica.find_column(rename->replica_name);
    if (!partner || pairing[*partner]) {
      throw Refusal{fmt::format("--rename-column names {}, which {}", quote_name(rename->replica_name),
                                partner ? "another rename has taken" : "the replica does not have"),
                    "correct the option"};
    }
    pairing[*partner] = index;
  }
  for (const std::size_t index : unrenamed) {
    const std::string name = source.column_name(index);
    const bool in_place = index < pairing.size() && replica.columns[index].name == name;
    const std::optional<std::size_t> partner = in_place ? index : replica.find_column(name);
    if (partner && !pairing[*partner]) {
      pairing[*partner] = index;
    } else if (index > 0 || !source.generated_key) {
      lone.push_back(index);
    }
  }
  for (const std::size_t index : lone) refuse_possible_rename(source, index, replica, pairing);
  return pairing;
}

TypeKind kind_in_common(TypeKind kind) {
  switch (kind) {
    case TypeKind::float32:
    case TypeKind::float64: return TypeKind::decimal;
    case TypeKind::var_string:
    case TypeKind::long_string: return TypeKind::fixed_string;
    case TypeKind::date:
    case TypeKind::timestamp: return TypeKind::datetime;
    default: return kind;
  }
}

// How well two columns' types agree: 2 for the same, 1 for one family.
int fit(const SourceColumn& source, const schema::Column& replica) {
  // A hidden index column can have any type, but is never NOT NULL.
  if (replica.role == schema::ColumnRole::index_helper) return source.nullable ? 2 : 0;
  if (source.log_type == log_type_of(replica.type)) return 2;
  const TypeKind kind = column_type_of(source.log_type, schema::binary_charset()).kind;
  return kind_in_common(kind) == kind_in_common(replica.type.kind) ? 1 : 0;
}

// Whether the shorter list fits as well into the longer when it leaves out something other than the end.
template <typename Fit>
bool has_rival_pairing(std::size_t shorter, std::size_t longer, Fit fit_of) {
  // best[gap]: the best score so far with the present column moved `gap` places to the right.
  std::vector<int> best(longer - shorter + 1, 0);
  for (std::size_t index = 0; index < shorter; ++index) {
    int before = 0;
    for (std::size_t gap = 0; gap < best.size(); ++gap) {
      before = std::max(before, best[gap]);
      best[gap] = before + fit_of(index, index + gap);
    }
  }
  return shorter > 0 &&
         std::any_of(best.begin() + 1, best.end(), [&](int score) { return score >= best[0]; });
}

Pairing pair_by_position(const SourceTable& source, const schema::Table& replica, bool trusted) {
  const std::size_t source_start = source.generated_key && !has_generated_key(replica) ? 1 : 0;
  const std::size_t replica_start = !source.generated_key && has_generated_key(replica) ? 1 : 0;
  const std::size_t source_count = source.columns.size() - source_start;
  const auto is_logged = [&](const schema::Column& column) {
    return source.may_log_helpers || column.role != schema::ColumnRole::index_helper;
  };
  const std::size_t replica_count = std::ranges::count_if(replica.columns, is_logged) - replica_start;
  const std::size_t shorter = std::min(source_count, replica_count);

  const auto fit_of = [&](std::size_t in_shorter, std::size_t in_longer) {
    if (source_count > replica_count) std::swap(in_shorter, in_longer);
    return fit(source.columns[source_start + in_shorter], replica.columns[replica_start + in_longer]);
  };
  if (!trusted && has_rival_pairing(shorter, std::max(source_count, replica_count), fit_of)) {
    throw Refusal{
        fmt::format("the source has {} columns and the replica has {}; the log does not name them, and "
                    "their types fit in more than one way",
                    source_count, replica_count),
        "give the source's definitions with --source-schema, or add --match-columns position if the "
        "extra columns are the last ones"};
  }
  Pairing pairing(replica.columns.size());
  for (std::size_t index = 0; index < shorter; ++index) pairing[replica_start + index] = source_start + index;
  return pairing;
}

}  // namespace

ColumnRename parse_column_rename(std::string_view text) {
  std::string_view rest = text;
  std::vector<std::string> names;
  for (const char separator : {'.', '.', '=', '\0'}) {
    std::optional<std::string> name = take_name(rest, separator);
    if (!name) throw std::invalid_argument{fmt::format("'{}' is not DB.TABLE.OLD=NEW", text)};
    names.push_back(std::move(*name));
  }
  return {{names[0], names[1]}, names[2], names[3]};
}

bool is_index_helper(const SourceColumn& column) {
  if (column.definition) return column.definition->role == schema::ColumnRole::index_helper;
  return column.name && (column.name->starts_with("!hidden!") || column.name->starts_with("DB_ROW_HASH_"));
}

bool pairs_by_name(const SourceTable& source, const PairingRules& rules) {
  return !rules.by_position && std::ranges::all_of(source.columns, [](const SourceColumn& column) {
    return column.name.has_value();
  });
}

Pairing pair_columns(const SourceTable& source, const schema::Table& replica, const PairingRules& rules) {
  return pairs_by_name(source, rules) ? pair_by_name(source, replica, rules)
                                      : pair_by_position(source, replica, rules.by_position);
}

}  // namespace rowcast::typeconv
