#include "replica/settings.hpp"

#include "replica/errors.hpp"

namespace rowcast::replica {

namespace {

// Those of the variables that this server has.
client::Record read_variables(client::Connection& server, std::string_view names) {
  client::Record variables;
  for (const schema::ResultRow& row :
       server.query(fmt::format("SHOW GLOBAL VARIABLES WHERE Variable_name IN ({})", names)))
    variables[row.at(0).value_or("")] = row.at(1).value_or("");
  return variables;
}

bool is_writable(client::Connection& server) {
  if (server.value("SELECT @@read_only") != "0") return false;
  if (!server.version().is_mariadb() || read_variables(server, "'wsrep_on'")["wsrep_on"] != "ON") return true;
  return server.query("SHOW GLOBAL STATUS LIKE 'wsrep_ready'").at(0).at(1) == "ON";
}

}  // namespace

Settings read_settings(client::Connection& replica) {
  const bool mariadb = replica.version().is_mariadb();
  const std::string role = replica.version().is_mysql_from(80026) ? "replica" : "slave";
  client::Record variables = read_variables(
      replica,
      fmt::format(
          "'{0}_type_conversions', '{0}_skip_errors', 'slave_exec_mode', 'slave_run_triggers_for_rbr', "
          "'binlog_annotate_row_events', 'binlog_rows_query_log_events', 'wsrep_on', 'wsrep_max_ws_size', "
          "'group_replication_transaction_size_limit'",
          role));
  // SHOW cuts long values.
  const schema::ResultRow row =
      replica
          .query(fmt::format("SELECT @@server_id, @@max_allowed_packet, @@global.{}",
                             mariadb ? "gtid_slave_pos" : "gtid_executed"))
          .at(0);
  Settings settings{
      static_cast<std::uint32_t>(std::stoul(row.at(0).value_or(""))), std::stoul(row.at(1).value_or("")),
      variables[role + "_type_conversions"], row.at(2).value_or(""),
      variables[mariadb ? "binlog_annotate_row_events" : "binlog_rows_query_log_events"] == "ON"};

  const auto require = [&](const std::string& name, std::string_view safe) {
    if (!variables[name].empty() && variables[name] != safe) settings.hazard = name + " = " + variables[name];
  };
  require(role + "_skip_errors", "OFF");
  require("slave_run_triggers_for_rbr", "NO");
  if (mariadb) require("slave_exec_mode", "STRICT");
  const std::string limit =
      variables[variables["wsrep_on"] == "ON" ? "wsrep_max_ws_size"
                                              : "group_replication_transaction_size_limit"];
  if (!limit.empty() && limit != "0") settings.most_transaction_bytes = std::stoull(limit);
  return settings;
}

std::unique_ptr<client::Connection> connect_writable(const client::Endpoint& endpoint) {
  return client::connect_preferring(endpoint, is_writable);
}

std::string fingerprint_query(const schema::TableName& table) {
  return "SHOW CREATE TABLE " + schema::quote_name(table);
}

std::string fingerprint_of(const schema::ResultRows& answer) {
  constexpr std::string_view counter = " AUTO_INCREMENT=";
  std::string statement = answer.at(0).at(1).value_or("");
  const std::size_t start = statement.find(counter, statement.find("\n) "));
  if (start != std::string::npos) {
    statement.erase(start, statement.find_first_not_of("0123456789", start + counter.size()) - start);
  }
  return statement;
}

std::string read_fingerprint(client::Connection& replica, const schema::TableName& table) {
  try {
    return fingerprint_of(replica.query(fingerprint_query(table)));
  } catch (const client::ServerError& error) {
    if (is_missing(error)) return {};
    throw with_advice(error, fmt::format("cannot read the definition of {}", schema::quote_name(table)));
  }
}

}  // namespace rowcast::replica
