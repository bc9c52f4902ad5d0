#include "dump/definitions.hpp"

#include "base/terminal.hpp"

namespace rowcast::dump {

// A table that the schema gives without a database stands for the table of that name in each.
void Definitions::adopt_unqualified(const schema::TableName& name) {
  const schema::Table* const unqualified = catalog_.find({"", name.table});
  if (!seen_.insert(name).second || unqualified == nullptr || catalog_.find(name) != nullptr) return;
  (catalog_.tables[name] = *unqualified).name = name;
}

void Definitions::follow(const log::LoggedStatement& logged, const log::Place& place) {
  std::vector<schema::TableName> tables;
  try {
    const schema::Statement statement = logged.parse();
    tables = statement.tables();
    catalog_.version = logged.context.version;
    for (const schema::TableName& name : tables) {
      const bool is_new = statement.kind() == schema::StatementKind::create_table;
      is_new ? static_cast<void>(seen_.insert(name)) : adopt_unqualified(name);
    }
    if (statement.like()) adopt_unqualified(*statement.like());
    statement.apply(catalog_);
  } catch (const schema::SqlError& error) {
    std::size_t forgotten = 0;
    for (const schema::TableName& name : tables) forgotten += catalog_.tables.erase(name);
    if (forgotten == 0 && !tables.empty()) return;
    warn(fmt::format("the source's schema cannot follow the statement at {}: {}", to_string(place),
                     error.what()));
  }
}

void Definitions::complete(typeconv::SourceTable& table, const log::Place& place) {
  adopt_unqualified(table.name);
  const schema::Table* const definition = catalog_.find(table.name);
  if (definition == nullptr) return;
  const std::optional<std::string> misfit = typeconv::add_definition(table, *definition);
  if (!misfit || !warned_.insert(table.name).second) return;
  warn(fmt::format("at {} the source's schema does not fit {}, and is not used for it: {}", to_string(place),
                   to_string(table.name), *misfit));
}

}  // namespace rowcast::dump
