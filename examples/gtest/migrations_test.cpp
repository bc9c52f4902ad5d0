#include <gtest/gtest.h>

#include "schema/script.hpp"
#include "typeconv/verdict.hpp"

namespace {

using namespace rowcast;

// The columns whose values might not survive on a replica that is one step ahead of its source.
std::vector<std::string> columns_at_risk(const schema::Catalog& before, const schema::Catalog& after) {
  std::vector<std::string> columns;
  for (const auto& [name, table] : before.tables) {
    const schema::Table* altered = after.find(name);
    for (const schema::Column& column : table.columns) {
      const auto index = altered != nullptr ? altered->find_column(column.name) : std::nullopt;
      if (!index || typeconv::judge(column.type, altered->columns[*index].type, {after.version}) >
                        typeconv::Verdict::non_lossy)
        columns.push_back(name.table + "." + column.name);
    }
  }
  return columns;
}

TEST(Migrations, LoseNothingButLongNotes) {
  std::vector<std::string> steps;
  std::vector<std::string> at_risk;
  schema::Catalog before;
  for (const std::string& step : schema::list_sql_files({MIGRATIONS})) {
    steps.push_back(step);
    schema::Catalog after = schema::read_schema_files(steps, {.database = "shop"});
    for (const std::string& column : columns_at_risk(before, after)) at_risk.push_back(column);
    before = std::move(after);
  }
  EXPECT_EQ(at_risk, std::vector<std::string>{"orders.note"});
}

}  // namespace
