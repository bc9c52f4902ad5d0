#pragma once

#include <array>
#include <functional>
#include <set>

#include "log/live_catalog.hpp"
#include "plan/batch.hpp"
#include "run/job.hpp"

namespace rowcast::run {

// What is known of the source's definitions at the present place in the log. It follows the log's DDL, and is
// stored with the position.
class SourceCatalog {
 public:
  SourceCatalog(const Job& job, const std::vector<plan::StateWrite>& stored);

  // The table map with all that is known added, and the rules to pair it by. Throws typeconv::Refusal.
  [[nodiscard]] std::pair<typeconv::SourceTable, typeconv::PairingRules> resolve(const log::TableMap& map,
                                                                                 const log::Place& place);
  // Keeps the binding's pairing, so that DDL cannot part the partners.
  void remember(const plan::Binding& binding);

  // Takes in --source-schema, once a table has shown which server and database it is for.
  void read_schema(const schema::TableName& wanted, const log::Place& place);
  // A definition from --source-schema or the live source.
  [[nodiscard]] const schema::Table* stated(const schema::TableName& name, const log::Place& place);
  // The stated tables that have a foreign key to this one.
  [[nodiscard]] std::vector<schema::Table> children(const schema::TableName& parent, const log::Place& place);
  // The source's types under the replica's names if the table has been paired, else the stated definition.
  [[nodiscard]] const schema::Table* types_of(const schema::TableName& name) const;
  [[nodiscard]] bool was_created_by_log(const schema::TableName& name) const;

  // How the replica stands to a statement.
  struct OnReplica {
    std::function<const schema::Table*(const schema::TableName&)> find;
    bool has_run = false;
    bool is_skipped = false;
  };
  // Throws typeconv::Refusal.
  void follow(const schema::Statement& statement, const log::Place& place, const OnReplica& on_replica);

  // What has changed since the last call.
  void take_writes(std::vector<plan::StateWrite>& writes);

 private:
  // One kind of knowledge, and which of its entries are yet to be stored.
  struct Shelf {
    std::string_view kind;
    schema::Catalog catalog;
    std::set<schema::TableName> changed;
  };

  void adopt(const schema::Catalog& schema);
  static void apply(Shelf& shelf, const schema::Statement& statement, bool learns_new_table);
  void add_created(typeconv::SourceTable& table) const;
  bool add_kept_names(typeconv::SourceTable& table) const;

  const Job& job_;
  std::optional<log::LiveCatalog> live_;
  Shelf stated_{"table"};
  Shelf created_{"created table"};  // by the log, in a database whose character set is not known
  Shelf paired_{"pairing"};
  std::vector<plan::StateWrite> other_writes_;
  bool has_writes_ = false;
  std::string schema_digest_;
  bool has_read_schema_ = false;
  std::optional<schema::Catalog> schema_;  // until its database is known
};

}  // namespace rowcast::run
