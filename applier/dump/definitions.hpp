#pragma once

#include <set>

#include "log/transaction.hpp"
#include "schema/catalog.hpp"

namespace rowcast::dump {

// The source's definitions, followed through the log's DDL. Where they and the log part ways, it warns and
// the log counts.
class Definitions {
 public:
  explicit Definitions(schema::Catalog catalog) : catalog_{std::move(catalog)} {}

  void follow(const log::LoggedStatement& logged, const log::Place& place);
  // Adds what the log leaves out.
  void complete(typeconv::SourceTable& table, const log::Place& place);

 private:
  void adopt_unqualified(const schema::TableName& name);

  schema::Catalog catalog_;
  std::set<schema::TableName> seen_;
  std::set<schema::TableName> warned_;
};

}  // namespace rowcast::dump
