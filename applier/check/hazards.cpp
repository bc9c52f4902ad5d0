// What a table's keys, constraints and engine do to replication.

#include <fmt/core.h>

#include "check/compare.hpp"

namespace rowcast::check {
namespace {

using schema::Column;
using schema::ForeignKey;
using schema::Key;
using schema::KeyPart;
using schema::quote_name;
using schema::ReferenceAction;

bool pads_with_spaces(std::string_view collation) {
  return collation != "binary" && collation.find("_0900_") == std::string_view::npos &&
         collation.find("_nopad_") == std::string_view::npos;
}

// Whether text that the source tells apart can be equal on the replica. Unrelated collations are taken to
// differ.
bool merges_text(std::string_view source, std::string_view replica) {
  if (source == replica || source.empty() || replica.empty() || replica == "binary") return false;
  if (pads_with_spaces(replica) && !pads_with_spaces(source)) return true;
  if (replica.ends_with("_bin")) return false;
  if (!source.starts_with("utf8mb") || !replica.starts_with("utf8mb")) return true;
  source.remove_prefix(7);
  replica.remove_prefix(7);
  const auto strength = [](std::string_view name) {
    return name.ends_with("_ai_ci") ? 1 : name.ends_with("_as_ci") ? 2 : name.ends_with("_as_cs") ? 3 : 0;
  };
  const bool finer = strength(source) != 0 && strength(replica) > strength(source) &&
                     source.substr(0, source.size() - 6) == replica.substr(0, replica.size() - 6);
  return source != replica && !finer;
}

std::string describe(const Key& key) {
  std::string parts;
  for (const KeyPart& part : key.parts) {
    parts += (parts.empty() ? "" : ", ") + (part.column.empty() ? part.expression : part.column);
    if (part.prefix_length != 0) parts += fmt::format("({})", part.prefix_length);
  }
  return key.kind == schema::KeyKind::primary
             ? fmt::format("primary key ({})", parts)
             : fmt::format("unique key {} ({})", quote_name(key.name), parts);
}

std::string describe(const ForeignKey& key) {
  return fmt::format("foreign key {} to {}", quote_name(key.name), quote_name(key.parent.table));
}

bool cascades(const ForeignKey& key) {
  return key.on_delete != ReferenceAction::restrict || key.on_update != ReferenceAction::restrict;
}

std::string actions(const ForeignKey* key) {
  return key == nullptr
             ? "missing"
             : fmt::format("ON DELETE {} ON UPDATE {}", to_sql(key->on_delete), to_sql(key->on_update));
}

class Hazards {
 public:
  Hazards(const TablePair& pair, std::vector<Finding>& findings)
      : pair_{pair},
        source_{pair.source},
        replica_{pair.replica},
        applier_{pair.applier},
        findings_{findings} {}

  void run() {
    check_row_key();
    for (const Key& key : replica_.keys) {
      if (key.is_unique()) check_unique_key(key);
    }
    check_foreign_keys();
    check_checks();
    if (!replica_.is_transactional()) {
      add("engine", Outcome::exact,
          fmt::format("the replica's engine, {}, has no transactions, so a crash or a stop can leave part of "
                      "one applied",
                      replica_.engine),
          "use InnoDB on the replica");
    }
  }

 private:
  void add(std::string_view rule, Outcome outcome, std::string message, std::string fix) {
    findings_.push_back({rule, outcome, std::move(message), std::move(fix), "", true});
  }

  [[nodiscard]] bool native_mariadb() const {
    return applier_.native && applier_.target.version.is_mariadb();
  }

  // The source column that a replica column gets its values from.
  [[nodiscard]] const Column* partner(const std::string& name) const {
    const std::optional<std::size_t> index = replica_.find_column(name);
    const std::optional<std::size_t> source = index ? pair_.pairing[*index] : std::nullopt;
    return source ? &source_.columns[*source] : nullptr;
  }

  [[nodiscard]] bool is_partner(const std::string& source, const std::string& replica) const {
    const Column* column = partner(replica);
    return column != nullptr && column->name == source;
  }

  void check_row_key() {
    const Key* key = replica_.row_key();
    if (key == nullptr) {
      return add("no-key", Outcome::exact,
                 "the replica has no primary key and no unique key on NOT NULL columns, so each update and "
                 "delete must search for its row",
                 "add a primary key");
    }
    if (!std::ranges::all_of(key->parts,
                             [this](const KeyPart& part) { return partner(part.column) != nullptr; })) {
      return add(
          "no-key", native_mariadb() ? Outcome::stops : Outcome::exact,
          fmt::format("the log has no values for the replica's {}, so updates and deletes {}", describe(*key),
                      native_mariadb() ? "do not find their rows" : "need another way to their rows"),
          "give the replica a primary key on columns that the source has");
    }
    const Key* source_key = source_.row_key();
    const auto is_logged = [&](const KeyPart& part) {
      return std::ranges::any_of(
          source_key->parts, [&](const KeyPart& logged) { return is_partner(logged.column, part.column); });
    };
    if (native_mariadb() && source_key != nullptr && !std::ranges::all_of(key->parts, is_logged)) {
      add("other-key", Outcome::exact,
          fmt::format("under binlog_row_image=MINIMAL the log has no values for the replica's {}, and "
                      "updates and deletes do not find their rows",
                      describe(*key)),
          "log full row images, or use the source's primary key");
    }
  }

  // New rows get values of their own there, or NULL, which is never a duplicate.
  [[nodiscard]] bool never_clashes(const KeyPart& part) const {
    const std::optional<std::size_t> index = replica_.find_column(part.column);
    if (!index || pair_.pairing[*index]) return false;
    const Column& column = replica_.columns[*index];
    return column.generated == schema::Generated::no &&
           (column.auto_increment || column.default_value.kind == schema::ColumnDefault::Kind::null ||
            (column.default_value.kind == schema::ColumnDefault::Kind::expression &&
             column.default_value.text.find("uuid") != std::string::npos));
  }

  [[nodiscard]] const KeyPart* find_part(const Key& replica_key, const KeyPart& source_part) const {
    const auto found = std::ranges::find_if(replica_key.parts, [&](const KeyPart& part) {
      return source_part.column.empty() ? same_expression(source_part.expression, part.expression)
                                        : is_partner(source_part.column, part.column);
    });
    return found == replica_key.parts.end() ? nullptr : &*found;
  }

  // Why values that differ in the source's part can be equal in the replica's, if they can.
  [[nodiscard]] std::optional<Finding> find_merge(const KeyPart& source_part, const KeyPart& part) const {
    const std::optional<std::size_t> index = replica_.find_column(part.column);
    const Column* source = partner(part.column);
    if (!index || source == nullptr) return std::nullopt;
    const schema::ColumnType& type = replica_.columns[*index].type;
    const std::uint32_t whole =
        source->type.kind == schema::TypeKind::long_string ? UINT32_MAX : source->type.length;
    if (part.prefix_length != 0 &&
        part.prefix_length < (source_part.prefix_length != 0 ? source_part.prefix_length : whole)) {
      return Finding{"stricter-key", Outcome::stops,
                     fmt::format("compares only the first {} characters of {}", part.prefix_length,
                                 quote_name(part.column)),
                     "lengthen the prefix to the source's"};
    }
    if (pair_.merges_values[*index]) {
      return Finding{"merged-keys", Outcome::stops,
                     fmt::format("is on {}, where two source values can become one", quote_name(part.column)),
                     "give the replica's column the source's definition"};
    }
    if (type.is_string() && source->type.is_string() && merges_text(source->type.collation, type.collation)) {
      return Finding{
          "merging-collation", Outcome::stops,
          fmt::format("compares {} under {}, where values that differ under {} can be equal",
                      quote_name(part.column), type.collation, source->type.collation),
          "use a collation that tells as many values apart, or make sure that the source has no such values"};
    }
    return std::nullopt;
  }

  // A replica's key is harmless if some key of the source already keeps its values apart.
  void check_unique_key(const Key& key) {
    if (std::ranges::any_of(key.parts, [this](const KeyPart& part) { return never_clashes(part); })) return;
    Finding why{"stricter-key", Outcome::stops, "forbids duplicates that the source allows",
                "add the key to the source first, or drop it on the replica"};
    for (const Key& source_key : source_.keys) {
      if (!source_key.is_unique() || !std::ranges::all_of(source_key.parts, [&](const KeyPart& part) {
            return find_part(key, part) != nullptr;
          }))
        continue;
      std::optional<Finding> merge;
      for (const KeyPart& part : source_key.parts) {
        if (!merge) merge = find_merge(part, *find_part(key, part));
      }
      if (!merge) return;
      why = std::move(*merge);
    }
    add(why.rule, why.outcome, fmt::format("the replica's {} {}", describe(key), why.message), why.fix);
  }

  [[nodiscard]] bool same_reference(const ForeignKey& source, const ForeignKey& replica) const {
    return source.parent == replica.parent &&
           std::ranges::equal(
               source.columns, replica.columns,
               [this](const std::string& a, const std::string& b) { return is_partner(a, b); });
  }

  void check_cascade(const ForeignKey& source, const ForeignKey* replica) {
    const ForeignKey none;
    const ForeignKey& other = replica != nullptr ? *replica : none;
    // From 9.6 on, the log holds the source's cascaded changes.
    const bool logged = applier_.source_version.is_mysql_from(90600);
    const auto differs = [logged](ReferenceAction a, ReferenceAction b) {
      return a != ReferenceAction::restrict && a != b && !logged;
    };
    const bool delete_differs = differs(source.on_delete, other.on_delete);
    const bool update_differs = differs(source.on_update, other.on_update);
    const std::string message = fmt::format("{} is {} on the source and {} on the replica", describe(source),
                                            actions(&source), actions(replica));
    const std::string fix = "give both sides the same actions";
    if (delete_differs || update_differs) {
      const bool silent = replica == nullptr ||
                          (delete_differs && other.on_delete != ReferenceAction::restrict) ||
                          (update_differs && other.on_update != ReferenceAction::restrict);
      add("cascade", applier_.native && silent ? Outcome::corrupts : Outcome::stops,
          message + ", and the log does not hold cascaded changes", fix);
    } else if (!logged && (source.on_delete != other.on_delete || source.on_update != other.on_update)) {
      add("cascade", applier_.native ? Outcome::exact : Outcome::stops, message, fix);
    }
  }

  void check_foreign_keys() {
    for (const ForeignKey& key : source_.foreign_keys) {
      const auto twin = std::ranges::find_if(
          replica_.foreign_keys, [&](const ForeignKey& other) { return same_reference(key, other); });
      const bool is_dropped = std::ranges::none_of(
          replica_.columns, [&](const Column& column) { return is_partner(key.columns[0], column.name); });
      if (!is_dropped || key.on_delete == ReferenceAction::cascade)
        check_cascade(key, twin == replica_.foreign_keys.end() ? nullptr : &*twin);
    }
    for (const ForeignKey& key : replica_.foreign_keys) {
      if (std::ranges::any_of(source_.foreign_keys,
                              [&](const ForeignKey& other) { return same_reference(other, key); }))
        continue;
      if (std::ranges::any_of(key.columns,
                              [this](const std::string& column) { return never_clashes({column}); }))
        continue;
      if (cascades(key)) {
        add("cascade", applier_.native ? Outcome::corrupts : Outcome::stops,
            fmt::format("only the replica has {}, and with {} it changes rows that the source keeps",
                        describe(key), actions(&key)),
            "add it to both sides at once");
      } else {
        add("foreign-key", Outcome::stops,
            fmt::format("only the replica has {}, which forbids rows that the source allows", describe(key)),
            "add it to the source first");
      }
    }
  }

  void check_checks() {
    if (native_mariadb()) return;  // it does not test replicated rows
    for (const schema::Check& check : replica_.checks) {
      const auto is_same = [&](const schema::Check& other) {
        return other.enforced && same_expression(other.expression, check.expression);
      };
      if (!check.enforced || std::ranges::any_of(source_.checks, is_same)) continue;
      const Column* column = check.of_column ? partner(check.name) : nullptr;
      if (check.of_column && (column == nullptr || (column->type.kind == schema::TypeKind::json &&
                                                    check.expression.starts_with("json_valid("))))
        continue;
      add("check", Outcome::stops,
          fmt::format("the source has no check like the replica's {} ({})", quote_name(check.name),
                      check.expression),
          "add it to the source first");
    }
  }

  const TablePair& pair_;
  const schema::Table& source_;
  const schema::Table& replica_;
  const Applier& applier_;
  std::vector<Finding>& findings_;
};

}  // namespace

void find_hazards(const TablePair& pair, std::vector<Finding>& findings) { Hazards{pair, findings}.run(); }

}  // namespace rowcast::check
