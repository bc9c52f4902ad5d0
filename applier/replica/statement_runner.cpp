#include "replica/statement_runner.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/find.hpp>

#include "base/interrupt.hpp"
#include "base/terminal.hpp"
#include "replica/encoding.hpp"
#include "replica/errors.hpp"
#include "replica/settings.hpp"
#include "schema/server_catalog.hpp"

namespace rowcast::replica {
namespace {

using schema::StatementKind;

constexpr std::string_view done = "done";

bool mentions(std::string_view sql, std::string_view word) { return !boost::ifind_first(sql, word).empty(); }

// What a second run of a statement about a database, view, routine, trigger, event or account answers.
bool says_already_done(unsigned code) {
  constexpr std::array codes{1007U, 1008U, 1050U, 1051U, 1141U, 1147U, 1304U, 1305U, 1359U, 1360U,
                             1396U, 1403U, 1537U, 1539U, 1813U, 1962U, 3523U, 4091U, 4092U};
  return std::ranges::find(codes, code) != codes.end();
}

// Whether it can move values and yet leave every definition as it was, so that a second run would move them
// again.
bool may_shift_values(const log::LoggedStatement& logged, const schema::Statement& statement) {
  const auto moves = [](const auto& renames) {
    return std::ranges::any_of(renames, [](const auto& rename) { return !(rename.from == rename.to); });
  };
  return moves(statement.renamed_tables()) || moves(statement.renamed_columns()) ||
         (statement.kind() == StatementKind::alter_table && mentions(logged.sql, "EXCHANGE"));
}

// As much of the statement's tables as can be foretold for any flavor.
std::string outline(const schema::Statement& statement, const schema::Catalog& catalog) {
  std::string text;
  for (const schema::TableName& name : statement.tables()) {
    const schema::Table* table = catalog.find(name);
    text += table != nullptr ? fmt::format("\n{} {}", table->keys.size(), table->foreign_keys.size()) : "\n";
    for (std::size_t index = 0; table != nullptr && index < table->columns.size(); ++index) {
      const schema::Column& column = table->columns[index];
      if (column.role == schema::ColumnRole::user)
        text += schema::quote_name(column.name) + to_sql(column.type);
    }
  }
  return digest(text);
}

}  // namespace

std::string excerpt(const log::LoggedStatement& logged, StatementKind kind) {
  constexpr std::size_t most_bytes = 200;
  const std::string_view sql = logged.sql;
  const bool is_secret = kind == StatementKind::account || mentions(sql, "PASSWORD") ||
                         mentions(sql, "CONNECTION") || mentions(sql, "IDENTIFIED");
  const std::size_t length = std::min(is_secret ? sql.find_first_of("'\"") : sql.size(), most_bytes);
  return fmt::format("{}{}", sql.substr(0, length), length < sql.size() ? "..." : "");
}

StatementRunner::StatementRunner(client::Endpoint endpoint, client::Connection& control,
                                 const Recorder& recorder, std::optional<Intent> intent)
    : endpoint_{std::move(endpoint)},
      control_{control},
      recorder_{recorder},
      checkpoint_{recorder.checkpoint()},
      intent_{std::move(intent)} {
  if (intent_) open_session();
}

// A killed client's statement runs on in the server, and its session keeps this lock until the statement
// ends.
void StatementRunner::open_session() {
  session_.reset();
  session_ = std::make_unique<client::Connection>(endpoint_);
  const std::string lock = lock_name(" ddl", checkpoint_.channel());
  for (bool told = false; session_->value(fmt::format("SELECT GET_LOCK({}, 2)", lock)) != "1"; told = true) {
    // A paused process would keep its session for ever, and must not wake up to run its statement.
    const std::string idle =
        control_.value(fmt::format("SELECT MAX(id) FROM information_schema.processlist WHERE id = "
                                   "IS_USED_LOCK({}) AND command = 'Sleep'",
                                   lock));
    if (!idle.empty()) control_.execute("KILL " + idle);
    if (interrupted())
      throw Failure{"interrupted while an earlier run's statement was still running on the replica"};
    if (!told && idle.empty())
      warn("waiting for an earlier run's statement, which is still running on the replica");
  }
  session_->allow_multiple_statements(false);
}

void StatementRunner::use(const std::string& database) {
  if (!session_) open_session();
  if (database.empty()) return;
  try {
    session_->execute("SET NAMES utf8mb4");
    session_->execute("USE " + schema::quote_name(database));
  } catch (const client::ServerError& error) {
    if (error.code() != code::no_such_database && error.code() != code::database_denied) throw;
    // The statement may not need it, and must not fall into the previous statement's database.
    open_session();
  }
}

void StatementRunner::set_session(const log::LoggedStatement& logged, const log::Place& place) {
  session_->execute(logged.session_settings(control_.version()));
  for (const auto& [name, value, concerns] : logged.restricted_settings(control_.version())) {
    try {
      session_->execute(fmt::format("SET {} = {}", name, value));
    } catch (const client::ServerError& error) {
      if (error.code() != code::privilege_needed) throw;
      if (value == "DEFAULT" || concerns.empty() || !mentions(logged.sql, concerns) ||
          control_.value(fmt::format("SELECT @@{} = {}", name, value)) == "1")
        continue;
      throw Failure{
          fmt::format("at {}: the statement ran under {} = {}, which this account may not set",
                      to_string(place), name, value),
          fmt::format("give the replica that setting, or the account what it lacks: {}", error.what())};
    }
  }
}

std::string StatementRunner::exact_digest(const schema::Statement& statement) {
  std::string definitions;
  for (const schema::TableName& table : statement.tables())
    definitions += read_fingerprint(control_, table) + '\0';
  return digest(definitions);
}

std::string StatementRunner::present_outline(const schema::Statement& statement) {
  schema::Catalog catalog;
  for (const schema::TableName& name : statement.tables()) {
    if (std::optional<schema::Table> table = schema::read_table(control_, name))
      catalog.tables[name] = std::move(*table);
  }
  return outline(statement, catalog);
}

bool StatementRunner::has_run(const log::LoggedStatement& logged, const schema::Statement& statement,
                              const log::Place& place) {
  if (!intent_ || intent_->place != to_string(place)) return false;
  if (intent_->detail == done) return true;
  const bool is_as_before = intent_->detail.starts_with(exact_digest(statement));
  const bool is_as_expected = intent_->detail.ends_with(present_outline(statement));
  if (is_as_before && !(is_as_expected && may_shift_values(logged, statement))) return false;
  if (!is_as_before && is_as_expected) return true;
  throw Stop{fmt::format("at {}: an earlier run died during this statement, and the definitions do not tell "
                         "whether it ran: {}",
                         to_string(place), excerpt(logged, statement.kind())),
             fmt::format("look at the table. If it ran, UPDATE rowcast.checkpoint SET intent_detail = '{}' "
                         "WHERE channel = {}; "
                         "if not, set intent = NULL there. Then run again",
                         done, schema::quote_text(checkpoint_.channel()))};
}

void StatementRunner::run(const log::LoggedStatement& logged, const schema::Statement& statement,
                          const log::Place& place, const std::optional<schema::Catalog>& expected) {
  const bool may_have_run = intent_ && intent_->place == to_string(place);
  const std::string text = excerpt(logged, statement.kind());
  intent_.reset();
  use(logged.context.database);
  set_session(logged, place);
  checkpoint_.set_intent(control_, Intent{Intent::Kind::statement, to_string(place),
                                          fmt::format("{} {}", exact_digest(statement),
                                                      expected ? outline(statement, *expected) : "")});
  if (const std::string preamble = recorder_.preamble(place); !preamble.empty()) session_->execute(preamble);
  try {
    session_->execute(logged.sql);
  } catch (const client::ServerError& error) {
    if (error.is_disconnect()) throw;
    if (may_have_run && statement.tables().empty() && says_already_done(error.code())) return;
    if (!may_have_run || !is_about_server(error)) checkpoint_.set_intent(control_, std::nullopt);
    // The server's own message can quote the statement.
    const std::string cause =
        statement.kind() == StatementKind::account ? fmt::format("error {}", error.code()) : error.what();
    const std::string what = fmt::format("at {}: the replica refuses {}: {}", to_string(place), text, cause);
    if (is_about_server(error))
      throw client::ServerError{error.code(), what,
                                "give the account what the statement needs, and run again"};
    throw Stop{
        what, fmt::format("change the replica so that it takes the statement; or, if it is not needed there, "
                          "add {}",
                          skip_option(place))};
  }
  checkpoint_.set_intent(control_, Intent{Intent::Kind::statement, to_string(place), std::string{done}});
}

}  // namespace rowcast::replica
