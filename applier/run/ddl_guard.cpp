#include "run/ddl_guard.hpp"

#include <algorithm>

namespace rowcast::run {
namespace {

using schema::Column;
using schema::quote_name;
using schema::StatementKind;
using schema::Table;
using typeconv::Verdict;

const Column* find_column(const Table* table, const std::string& name) {
  const std::optional<std::size_t> index = table != nullptr ? table->find_column(name) : std::nullopt;
  return index ? &table->columns[*index] : nullptr;
}

std::string name_after(const schema::Statement& statement, const std::string& name) {
  for (const schema::RenamedColumn& rename : statement.renamed_columns()) {
    if (schema::same_column_name(rename.from, name)) return rename.to;
  }
  return name;
}

}  // namespace

void refuse_undoing(const schema::Statement& statement, const std::vector<schema::TableName>& source_names,
                    const schema::Catalog& after, const SourceCatalog& source, ReplicaCatalog& replica,
                    const typeconv::Policy& policy, std::string_view skip_option) {
  const StatementKind kind = statement.kind();
  if (kind != StatementKind::alter_table && kind != StatementKind::rename_table &&
      kind != StatementKind::create_table)
    return;
  const bool may_differ = policy.all_lossy || policy.all_non_lossy || policy.if_value_fits;
  const std::string advice =
      kind == StatementKind::rename_table
          ? "alter the incoming table on the replica as the present one was altered, and run again"
          : fmt::format(
                "run the statement on the replica by hand, with the type that the column should keep, and "
                "add {}",
                skip_option);

  for (std::size_t index = 0; index < source_names.size(); ++index) {
    const schema::TableName& name = statement.tables().at(index);
    const Table* before = replica.find(name);
    const bool is_renamed = kind == StatementKind::alter_table && !statement.renamed_tables().empty();
    const Table* result = after.find(is_renamed ? statement.renamed_tables().back().to : name);
    if (before == nullptr || result == nullptr) continue;
    const Table* on_source = source.types_of(source_names[index]);

    for (const Column& column : before->columns) {
      if (column.role != schema::ColumnRole::user) continue;
      const Column* partner = find_column(on_source, column.name);
      const Column* redefined = find_column(result, name_after(statement, column.name));
      if (redefined == nullptr) {
        if (kind == StatementKind::alter_table || on_source == nullptr || partner != nullptr) continue;
        throw typeconv::Refusal{fmt::format("it would take column {}, which only the replica has, from {}",
                                            quote_name(column.name), quote_name(name)),
                                advice};
      }
      const Verdict change = judge(column.type, redefined->type, replica.target());
      if (change == Verdict::identical) continue;
      const std::string what = fmt::format("it would make column {} of {} {} on the replica, where it is {}",
                                           quote_name(column.name), quote_name(name), to_sql(redefined->type),
                                           to_sql(column.type));
      if (partner != nullptr && judge(partner->type, column.type, replica.target()) != Verdict::identical) {
        throw typeconv::Refusal{fmt::format("{} and not the source's {}", what, to_sql(partner->type)),
                                advice};
      }
      if (on_source == nullptr && may_differ && change != Verdict::non_lossy &&
          !source.was_created_by_log(source_names[index])) {
        throw typeconv::Refusal{what + ", and nothing tells whether the source's column was the same",
                                "give the source's definitions with --source-schema; or " + advice};
      }
    }
  }
}

}  // namespace rowcast::run
