#include "replica/settings.hpp"

#include "replica/errors.hpp"

namespace rowcast::replica {

Settings read_settings(client::Connection& replica) {
  const bool mariadb = replica.version().is_mariadb();
  const std::string_view role = replica.version().is_mysql_from(80026) ? "replica" : "slave";
  const schema::ResultRow row =
      replica
          .query(fmt::format(
              "SELECT @@server_id, @@max_allowed_packet, @@{0}_type_conversions, "
              "@@global.{1}, @@{0}_skip_errors, {2}",
              role, mariadb ? "gtid_slave_pos" : "gtid_executed",
              mariadb ? "@@slave_exec_mode, @@slave_run_triggers_for_rbr, @@binlog_annotate_row_events"
                      : "'STRICT', 'NO', @@binlog_rows_query_log_events"))
          .at(0);
  const auto text = [&](std::size_t column) { return row.at(column).value_or(""); };

  Settings settings{static_cast<std::uint32_t>(std::stoul(text(0))), std::stoul(text(1)), text(2), text(3),
                    text(7) == "1"};
  if (text(4) != "OFF" && !text(4).empty())
    settings.hazard = fmt::format("{}_skip_errors = {}", role, text(4));
  if (text(5) != "STRICT") settings.hazard = "slave_exec_mode = " + text(5);
  if (text(6) != "NO") settings.hazard = "slave_run_triggers_for_rbr = " + text(6);
  return settings;
}

void require_safe(const Settings& settings) {
  if (settings.hazard.empty()) return;
  throw Failure{
      fmt::format("the replica has {}, under which it answers OK to row events that it did not apply as sent",
                  settings.hazard),
      "turn that setting off on the replica"};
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
