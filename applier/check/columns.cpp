// One finding for each column that differs.

#include <fmt/core.h>

#include "check/compare.hpp"
#include "schema/tokens.hpp"
#include "typeconv/conversion_table.hpp"
#include "typeconv/render.hpp"

namespace rowcast::check {
namespace {

using schema::Column;
using schema::ColumnRole;
using schema::ColumnType;
using schema::Generated;
using schema::quote_name;
using typeconv::Policy;
using typeconv::Verdict;
using DefaultKind = schema::ColumnDefault::Kind;

std::string mode_option(const Policy& policy) { return "--slave-type-conversions " + to_string(policy); }

void judge_for_rowcast(const ColumnType& source, const ColumnType& replica, const Applier& applier,
                       Finding& finding) {
  const Verdict verdict = finding.verdict.value_or(Verdict::identical);
  Policy needed = applier.policy;
  if (verdict == Verdict::impossible) {
    finding.outcome = Outcome::refuses;
    finding.message = "no mode converts between these types";
    finding.fix = fmt::format("make the replica's column {}", finding.source_type);
  } else if (verdict == Verdict::lossy) {
    finding.example = typeconv::altered_example(source, replica, applier.target);
    finding.fix = fmt::format("make the replica's column {}", finding.source_type);
    if (!applier.policy.permits(verdict)) {
      finding.outcome = Outcome::refuses;
      finding.message = "some values do not fit, and the mode allows no lossy conversion";
      finding.fix +=
          "; or use IF_VALUE_FITS to stop at the first that does not, or ALL_LOSSY to accept the loss";
    } else if (applier.policy.all_lossy &&
               (!finding.example.stored.empty() || finding.example.value.empty())) {
      finding.outcome = Outcome::loses;
      finding.message = "values that do not fit are stored as ALTER TABLE would store them, and counted";
    } else {
      finding.outcome = Outcome::stops;
      finding.message = "the first value that does not fit stops the run";
      finding.example.stored.clear();
    }
  } else if (!applier.policy.permits(verdict)) {
    needed.all_non_lossy = true;
    finding.outcome = Outcome::refuses;
    finding.message = "every value fits, but the mode allows no such conversion";
    finding.fix = "use " + mode_option(needed);
  }
}

std::string native_fix(const ColumnType& source, const ColumnType& replica, const Applier& applier,
                       const Finding& finding) {
  Policy mode = applier.policy;
  const auto is_exact = [&] {
    return forecast_native(source, replica, mode, applier.target).outcome == Outcome::exact;
  };
  const Verdict verdict = typeconv::native_verdict(source, replica, applier.target.version.flavor);
  mode.all_non_lossy |= verdict == Verdict::non_lossy;
  mode.all_lossy |= verdict == Verdict::lossy;
  if (is_exact()) return "use " + mode_option(mode);
  mode.all_unsigned = source.is_unsigned;
  mode.all_signed = false;
  if (is_exact())
    return fmt::format("use {}, if every integer that changes size is {}", mode_option(mode),
                       source.is_unsigned ? "unsigned" : "signed");
  return fmt::format(
      "make the replica's column {}{}", finding.source_type,
      finding.verdict == Verdict::non_lossy ? ", or apply the log with rowcast under ALL_NON_LOSSY" : "");
}

class ColumnComparison {
 public:
  ColumnComparison(TablePair& pair, std::vector<Finding>& findings)
      : pair_{pair}, applier_{pair.applier}, findings_{findings} {}

  void run() {
    std::vector<bool> paired(pair_.source.columns.size());
    for (std::size_t i = 0; i < pair_.pairing.size(); ++i) {
      const Column& replica = pair_.replica.columns[i];
      if (const std::optional<std::size_t> partner = pair_.pairing[i]) {
        paired[*partner] = true;
        if (replica.role != ColumnRole::index_helper) compare(pair_.source.columns[*partner], i);
      } else if (replica.role != ColumnRole::index_helper) {
        findings_.push_back(replica_only(replica));
      }
    }
    for (std::size_t i = 0; i < paired.size(); ++i) {
      if (!paired[i] && pair_.source.columns[i].role != ColumnRole::index_helper)
        findings_.push_back(source_only(i));
    }
  }

 private:
  void compare(const Column& source, std::size_t index) {
    const Column& replica = pair_.replica.columns[index];
    const bool same_name = schema::same_column_name(source.name, replica.name);
    const bool recomputed =
        replica.generated != Generated::no && !same_expression(source.generation, replica.generation);
    if (same_name && source.type == replica.type && source.nullable == replica.nullable && !recomputed)
      return;

    Finding finding{.rule = "type",
                    .column = replica.name,
                    .source_type = to_sql(source.type),
                    .replica_type = to_sql(replica.type),
                    .verdict = judge(source.type, replica.type, applier_.target)};
    if (applier_.native) {
      typeconv::NativeForecast forecast =
          forecast_native(source.type, replica.type, applier_.policy, applier_.target);
      finding.outcome = forecast.outcome;
      finding.message = std::move(forecast.reason);
      finding.example = std::move(forecast.example);
      if (forecast.outcome != Outcome::exact)
        finding.fix = native_fix(source.type, replica.type, applier_, finding);
      pair_.merges_values[index] = forecast.merges_values;
    } else if (replica.generated == Generated::no) {
      judge_for_rowcast(source.type, replica.type, applier_, finding);
      pair_.merges_values[index] = finding.outcome == Outcome::loses;
    }
    if (finding.outcome == Outcome::exact) describe_harmless(source, replica, finding);
    if (recomputed) {
      worsen(finding, {"generated", source.generated == Generated::no ? Outcome::loses : Outcome::exact,
                       fmt::format("the replica computes its own value, as {}", replica.generation)});
    } else if (source.nullable && !replica.nullable) {
      Finding null = null_into_not_null(replica);
      if (null.outcome != Outcome::stops && finding.outcome != Outcome::refuses)
        pair_.merges_values[index] = true;
      worsen(finding, std::move(null));
    }
    if (!same_name && is_shifted(source, replica)) shift(source, replica, finding);
    findings_.push_back(std::move(finding));
  }

  void describe_harmless(const Column& source, const Column& replica, Finding& finding) const {
    if (!schema::same_column_name(source.name, replica.name)) {
      finding.rule = "renamed";
      finding.message = fmt::format("it gets the values of the source's {}", quote_name(source.name));
    } else if (finding.source_type != finding.replica_type) {
      finding.message = replica.generated == Generated::no || applier_.native
                            ? "every value is stored as it was"
                            : "the replica computes its own value";
    } else if (source.type.collation != replica.type.collation) {
      finding.rule = "collation";
      finding.message = fmt::format("the collation is {} on the source and {} on the replica",
                                    source.type.collation, replica.type.collation);
    } else if (replica.nullable && !source.nullable) {
      finding.rule = "null";
      finding.message = "only the replica allows NULL";
    }
  }

  // A column has one finding, which tells all and is named for the worst.
  static void worsen(Finding& finding, Finding other) {
    // Nothing is stored, rightly or wrongly, once the types are refused.
    const bool worse = finding.outcome == Outcome::exact ||
                       (other.outcome > finding.outcome && finding.outcome != Outcome::refuses);
    if (finding.outcome == Outcome::exact) {
      finding.message = std::move(other.message);
    } else {
      finding.message += "; also, " + other.message;
    }
    if (!other.fix.empty()) finding.fix += (finding.fix.empty() ? "" : "; and ") + other.fix;
    if (!worse) return;
    finding.rule = other.rule;
    finding.outcome = other.outcome;
    finding.example = std::move(other.example);
  }

  [[nodiscard]] Finding null_into_not_null(const Column& replica) const {
    Finding finding{"null", Outcome::stops, "the replica does not allow NULL",
                    "allow NULL on the replica until the source has none"};
    const std::optional<std::string> substitute = null_substitute(replica.type, applier_.target);
    finding.example.value = "NULL";
    if (applier_.native) {
      finding.outcome = applier_.policy.all_lossy ? Outcome::loses : Outcome::corrupts;
      const std::string zero = substitute ? typeconv::display(replica.type, *substitute) : "an empty value";
      finding.example.stored = replica.default_value.kind == DefaultKind::none
                                   ? zero
                                   : "the column's default, or " + zero + " if the size changes too";
    } else if (applier_.policy.all_lossy && substitute) {
      finding.outcome = Outcome::loses;
      finding.example.stored = typeconv::display(replica.type, *substitute);
    }
    return finding;
  }

  // Two names in one place are a rename, unless either is found elsewhere on the other side.
  [[nodiscard]] bool is_shifted(const Column& source, const Column& replica) const {
    if (!applier_.native && !applier_.pairing.by_position) return false;
    return source.role == ColumnRole::index_helper || pair_.replica.find_column(source.name) ||
           pair_.source.find_column(replica.name);
  }

  static void shift(const Column& source, const Column& replica, Finding& finding) {
    const std::string shifted =
        fmt::format("columns are paired by position, so {} gets the values of the source's {}",
                    quote_name(replica.name), quote_name(source.name));
    finding.rule = "shifted";
    finding.fix = "add and drop columns only at the end of the table, or let rowcast pair them by name";
    if (finding.outcome == Outcome::refuses) {
      finding.message = shifted + "; " + finding.message;
    } else {
      finding.outcome = Outcome::corrupts;
      finding.message = shifted;
    }
    finding.example = {};
  }

  [[nodiscard]] bool native_default_fails(const Column& column) const {
    if (!applier_.native) return false;
    if (column.default_value.kind != DefaultKind::expression) {
      // MariaDB keeps even a constant default of a TEXT or BLOB as an expression.
      return applier_.target.version.is_mariadb() && column.type.kind == schema::TypeKind::long_string &&
             !column.default_value.text.empty();
    }
    const std::string& text = column.default_value.text;
    if (applier_.target.version.is_mariadb())
      return text.find_first_not_of("0123456789.+-*/() ") != std::string::npos;
    return std::ranges::any_of(pair_.replica.columns, [&](const Column& other) {
      return schema::mentions_column(text, other.name);
    });
  }

  [[nodiscard]] Finding replica_only(const Column& column) const {
    Finding finding{.rule = "replica-only",
                    .message = "only the replica has it, and it gets its default",
                    .column = column.name,
                    .replica_type = to_sql(column.type)};
    if (column.generated != Generated::no || column.auto_increment || column.role != ColumnRole::user) {
      finding.message = "only the replica has it, and computes its values";
    } else if (native_default_fails(column)) {
      finding.outcome = Outcome::corrupts;
      finding.message =
          "only the replica has it, and the server does not evaluate this default for a replicated row";
      finding.example = {column.default_value.text, applier_.target.version.is_mariadb()
                                                        ? "NULL, zero or an empty value"
                                                        : "if the other columns were not set"};
      finding.fix = "add it to the source at the same time, or fill it afterwards";
    } else if (column.default_value.kind == DefaultKind::none) {
      const bool holds_json = std::ranges::any_of(pair_.replica.checks, [&](const schema::Check& check) {
        return check.name == column.name && check.expression.starts_with("json_valid(");
      });
      const std::optional<std::string> value =
          holds_json ? std::nullopt : typeconv::implicit_default(column.type);
      finding.rule = "no-default";
      finding.is_hazard = true;
      finding.message = "only the replica has it, and it is NOT NULL with no default";
      finding.message += value ? ", so every row gets " + typeconv::display(column.type, *value)
                               : ", and its type has no value to stand in";
      if (!value) finding.outcome = applier_.native ? Outcome::corrupts : Outcome::stops;
      finding.fix = "give it a default, or allow NULL";
    }
    return finding;
  }

  [[nodiscard]] Finding source_only(std::size_t index) const {
    const Column& column = pair_.source.columns[index];
    Finding finding{.rule = "source-only",
                    .message = "only the source has it, and its values are dropped",
                    .column = column.name,
                    .source_type = to_sql(column.type)};
    if (pair_.replica.find_column(column.name))
      finding.message = "it is past the replica's last column, and its values are dropped";
    if (column.generated == Generated::no && !(index == 0 && typeconv::has_generated_key(pair_.source))) {
      finding.outcome = Outcome::loses;
      finding.fix = "add it to the replica, if its values are wanted there";
    }
    return finding;
  }

  TablePair& pair_;
  const Applier& applier_;
  std::vector<Finding>& findings_;
};

}  // namespace

bool compare_columns(TablePair& pair, std::vector<Finding>& findings) {
  const Applier& applier = pair.applier;
  pair.merges_values.assign(pair.replica.columns.size(), false);
  try {
    pair.pairing = applier.native
                       ? typeconv::native_pairing(pair.source, pair.replica, applier.target.version)
                       : typeconv::ConversionTable{typeconv::describe(pair.source), pair.replica,
                                                   applier.pairing, applier.policy, applier.target}
                             .pairing();
  } catch (const typeconv::Refusal& refusal) {
    findings.push_back({"unpaired", Outcome::refuses, refusal.what(), refusal.advice()});
    return false;
  }
  ColumnComparison{pair, findings}.run();
  return true;
}

}  // namespace rowcast::check
