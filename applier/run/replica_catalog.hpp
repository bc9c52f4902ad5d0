#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <set>

#include "client/connection.hpp"
#include "plan/replica_table.hpp"
#include "schema/statement.hpp"
#include "typeconv/verdict.hpp"

namespace rowcast::run {

// The replica's definitions, read when first needed.
class ReplicaCatalog {
 public:
  explicit ReplicaCatalog(client::Connection& server);
  explicit ReplicaCatalog(schema::Catalog schema);

  [[nodiscard]] const typeconv::Target& target() const { return target_; }
  [[nodiscard]] const schema::Table* find(const schema::TableName& name);
  // Throws typeconv::Refusal for a missing table, and Failure for one that the account may not see.
  [[nodiscard]] std::shared_ptr<const plan::ReplicaTable> table(const schema::TableName& name);

  // Whether someone has altered, made or dropped the table since it was read.
  [[nodiscard]] bool is_stale(const schema::TableName& name);
  // A parent's own definition does not show its children, so those are looked at now and then. Throws
  // replica::DefinitionChanged.
  void confirm_foreign_keys();
  void forget() { *this = ReplicaCatalog{*server_}; }

  // A catalog of the statement's tables as the statement would leave them. Nothing if it would fail.
  [[nodiscard]] std::optional<schema::Catalog> preview(const schema::Statement& statement);

  // After a statement has run, or in a dry run instead. Each returns whether tables that the statement does
  // not name are concerned too.
  bool reload(const schema::Statement& statement);
  bool simulate(const schema::Statement& statement);

 private:
  void read_foreign_keys();
  void load(const schema::Statement& statement);
  [[nodiscard]] bool reaches_further(const schema::Statement& statement) const;
  bool update_foreign_keys(const schema::Statement& statement);

  client::Connection* server_ = nullptr;
  schema::Catalog catalog_;
  std::map<schema::TableName, std::string> fingerprints_;  // of every name that was looked up
  std::optional<plan::ForeignKeyGraph> graph_;
  std::map<schema::TableName, std::shared_ptr<const plan::ReplicaTable>> tables_;
  typeconv::Target target_;
  std::chrono::steady_clock::time_point next_confirmation_;
  bool is_simulated_ = false;
};

}  // namespace rowcast::run
