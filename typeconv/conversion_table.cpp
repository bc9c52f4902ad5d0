#include "typeconv/conversion_table.hpp"

#include <algorithm>
#include <utility>

#include "typeconv/render.hpp"

namespace rowcast::typeconv {
namespace {

using schema::quote_name;
using DefaultKind = schema::ColumnDefault::Kind;

bool finds_row(const schema::Table& table, const schema::Column& column) {
  const schema::Key* key = table.row_key();
  return key == nullptr || std::ranges::any_of(key->parts, [&](const schema::KeyPart& part) {
           return schema::same_column_name(part.column, column.name);
         });
}

}  // namespace

bool matches_on_hashes(const schema::Table& table, schema::ServerVersion version) {
  return version.is_mariadb() && table.row_key() == nullptr && !table.columns.empty() &&
         table.columns.back().role == schema::ColumnRole::index_helper;
}

std::vector<std::size_t> columns_in(std::string_view expression, const schema::Table& table) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (expression.find(quote_name(table.columns[column].name)) != std::string_view::npos)
      columns.push_back(column);
  }
  return columns;
}

ConversionTable::ConversionTable(const SourceTable& source, const schema::Table& replica,
                                 const PairingRules& rules, const Policy& policy, const Target& target)
    : replica_{replica},
      policy_{policy},
      pairing_{pair_columns(source, replica, rules)},
      columns_(replica.columns.size()) {
  if (rules.names_assumed || (!rules.by_position && !pairs_by_name(source, rules)))
    assumptions_.emplace_back("column order");

  std::vector<std::optional<AssumedType>> types(columns_.size());
  std::vector<bool> paired(source.columns.size());
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const std::optional<std::size_t> partner = pairing_[column];
    if (!partner) continue;
    paired[*partner] = true;
    const schema::Column& definition = replica.columns[column];
    if (definition.role == schema::ColumnRole::index_helper) continue;
    const schema::ColumnType& type =
        types[column].emplace(source.columns[*partner], definition, policy, target).type();
    columns_[column] = {partner, type, judge(type, definition.type, target)};
  }
  unpair_computed_columns(source);

  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const ColumnConversion& conversion = columns_[column];
    if (conversion.source && conversion.verdict != Verdict::impossible) {
      add_step(source.columns[*conversion.source], column, *types[column], target);
    }
    if (replica.columns[column].role != schema::ColumnRole::index_helper && conversion.source != column) {
      keeps_bytes_ = false;
    }
  }
  if (matches_on_hashes(replica, target.version)) carry_hashes(source, paired);
  for (std::size_t column = 0; column < source.columns.size(); ++column) {
    if (!paired[column] && !is_index_helper(source.columns[column])) dropped_.push_back(column);
  }
  if (steps_.size() != source.columns.size()) keeps_bytes_ = false;
}

// No SQL reads or computes such a hash, so only the source's own will do.
void ConversionTable::carry_hashes(const SourceTable& source, std::vector<bool>& paired) {
  std::size_t partner = source.columns.size();
  for (std::size_t column = columns_.size() - 1;
       replica_.columns[column].role == schema::ColumnRole::index_helper; --column) {
    const bool has_hash = partner-- > 0 && source.may_log_helpers &&
                          (pairing_[column] == partner || is_index_helper(source.columns[partner]));
    const auto converts_text = [&](const Step& step) {
      return step.converter && replica_.columns[step.column].type.is_string();
    };
    if (!has_hash || std::ranges::any_of(steps_, converts_text)) {
      throw Refusal{
          "the replica's table has no key but a long unique index, and the log lacks the hashes that find "
          "its rows",
          "give the replica's table a primary key"};
    }
    paired[partner] = true;
    steps_.push_back({.source = partner, .column = column});
    if (partner != column) keeps_bytes_ = false;
  }
}

// The source's value of a generated column serves only if the replica would compute the same.
void ConversionTable::unpair_computed_columns(const SourceTable& source) {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const schema::Column& replica = replica_.columns[column];
    if (replica.generated == schema::Generated::no || replica.role != schema::ColumnRole::user) continue;
    const std::optional<std::size_t> partner = columns_[column].source;
    if (!partner) continue;
    const std::optional<schema::Column>& definition = source.columns[*partner].definition;
    const auto differs = [&](std::size_t input) {
      return !columns_[input].source || columns_[input].verdict != Verdict::identical;
    };
    if (differs(column) || std::ranges::any_of(columns_in(replica.generation, replica_), differs) ||
        (definition && definition->generation != replica.generation)) {
      columns_[column] = {};
    }
  }
}

void ConversionTable::add_step(const SourceColumn& source, std::size_t column, const AssumedType& assumed,
                               const Target& target) {
  const schema::Column& replica = replica_.columns[column];
  Step step{.source = columns_[column].source.value_or(0), .column = column};
  step.finds_row = finds_row(replica_, replica);
  if (assumed.type() != replica.type) {
    step.converter.emplace(assumed.type(), replica.type, target);
    if (step.converter->copies()) step.converter.reset();
  }
  if (assumed.tests_values()) step.assumed = assumed;
  step.refuses_null = source.nullable && !replica.nullable;
  if (step.refuses_null) step.null_substitute = null_substitute(replica.type, target);

  if (source.definition && replica.generated == schema::Generated::no && !source.definition->auto_increment) {
    const schema::ColumnDefault& fallback = source.definition->default_value;
    if (fallback != replica.default_value || step.converter) {
      if (fallback.kind == DefaultKind::literal)
        step.default_value = encode_default(assumed.type(), fallback.text);
      if (fallback.kind == DefaultKind::none) step.default_value = implicit_default(assumed.type());
      step.has_default = step.default_value || fallback.kind == DefaultKind::null;
    }
  }

  for (const std::string_view assumption : assumed.assumptions()) {
    if (std::ranges::find(assumptions_, assumption) == assumptions_.end()) assumptions_.push_back(assumption);
  }
  if (step.converter || step.refuses_null || step.has_default) keeps_bytes_ = false;
  if (step.assumed) tests_values_ = true;
  steps_.push_back(std::move(step));
}

void ConversionTable::require_permitted() const {
  std::vector<std::string> refused;
  Policy needed = policy_;
  bool impossible = false;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const ColumnConversion& conversion = columns_[column];
    if (!conversion.source || policy_.permits(conversion.verdict)) continue;
    refused.push_back(fmt::format("column {} is {} on the source and {} on the replica ({})",
                                  quote_name(replica_.columns[column].name), to_sql(conversion.source_type),
                                  to_sql(replica_.columns[column].type), to_string(conversion.verdict)));
    needed.all_non_lossy |= conversion.verdict == Verdict::non_lossy;
    needed.all_lossy |= conversion.verdict == Verdict::lossy;
    impossible |= conversion.verdict == Verdict::impossible;
  }
  if (refused.empty()) return;

  std::string advice = fmt::format("run again with --slave-type-conversions {}", to_string(needed));
  if (needed.all_lossy && !policy_.all_lossy) {
    advice +=
        " to accept and count the losses, or with IF_VALUE_FITS to stop at the first; or widen the replica";
  }
  if (impossible) {
    advice =
        "no mode converts that: alter the replica's table, or give --source-schema if the columns are "
        "mispaired";
  }
  throw Refusal{fmt::format("{}", fmt::join(refused, "; ")), advice};
}

void ConversionTable::convert(Cells source, ImageRole role, ConvertedRow& row) const {
  row.cells.assign(columns_.size(), Cell{});
  row.losses.clear();
  row.bytes.clear();
  for (const Step& step : steps_) {
    Cell original = source[step.source];
    if (!original.present() && role == ImageRole::inserted && step.has_default) {
      original = step.default_value ? Cell::of(*step.default_value) : Cell::null();
    }
    Cell& cell = row.cells[step.column];
    cell = original;
    if (original.has_value()) {
      if (step.assumed) step.assumed->test(original.bytes(), row.bytes);
      if (!step.converter) continue;
      const std::size_t start = row.bytes.size();
      const Loss loss = step.converter->convert(original.bytes(), row.bytes);
      // The buffer may yet move, so the cell gets its address below.
      cell = {nullptr, static_cast<std::uint32_t>(row.bytes.size() - start), Cell::State::value};
      if (loss != Loss::none) lose(step, loss, original, role, row);
      if (!cell.present()) row.bytes.resize(start);
    } else if (original.present() && step.refuses_null) {
      if (step.null_substitute) cell = Cell::of(*step.null_substitute);
      lose(step, step.null_substitute ? Loss::null : Loss::unstorable, original, role, row);
    }
  }
  const char* next = row.bytes.data();
  for (Cell& cell : row.cells) {
    if (cell.has_value() && cell.data == nullptr) cell.data = std::exchange(next, next + cell.size);
  }
}

void ConversionTable::lose(const Step& step, Loss loss, Cell original, ImageRole role,
                           ConvertedRow& row) const {
  if (role == ImageRole::before && !step.finds_row) {
    row.cells[step.column] = {};  // there is no telling what the replica holds in its place
    return;
  }
  if (policy_.all_lossy && loss != Loss::unstorable) {
    if (role != ImageRole::before) row.losses.push_back({step.column, loss, original});
    return;
  }
  const schema::ColumnType& source_type = columns_[step.column].source_type;
  const schema::Column& replica = replica_.columns[step.column];
  throw Refusal{
      fmt::format("column {}: the value {} of the source's {} does not fit the replica's {}{}",
                  quote_name(replica.name),
                  original.has_value() ? display(source_type, original.bytes()) : "NULL", to_sql(source_type),
                  to_sql(replica.type), original.has_value() ? "" : " NOT NULL"),
      loss == Loss::unstorable
          ? "alter the replica's column to hold it"
          : "alter the replica's column to hold it, or add ALL_LOSSY to --slave-type-conversions to "
            "accept and count the loss"};
}

}  // namespace rowcast::typeconv
