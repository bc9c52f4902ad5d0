#include "log/query_event.hpp"

#include "schema/queries.hpp"
#include "typeconv/converter.hpp"

namespace rowcast::log {
namespace {

using schema::ServerVersion;

constexpr std::uint64_t bit(unsigned index) { return std::uint64_t{1} << index; }

// Of StatementContext::options.
constexpr std::uint64_t no_check_constraints = bit(15);         // MariaDB's
constexpr std::uint64_t explicit_timestamp_defaults = bit(24);  // MariaDB's
constexpr std::uint64_t no_foreign_key_checks = bit(26);
constexpr std::uint64_t no_unique_checks = bit(27);
constexpr std::uint64_t if_exists = bit(28);  // MariaDB's

// Of sql_mode.
constexpr std::uint64_t real_as_float = bit(0);
constexpr std::uint64_t ansi_quotes = bit(2);
constexpr std::uint64_t no_backslash_escapes = bit(20);
constexpr std::uint64_t modes_of_both_flavors = (bit(32) - 1) & ~bit(4) & ~bit(9);
constexpr std::uint64_t modes_gone_from_mysql_8 = (bit(18) - bit(8)) | bit(28);

constexpr std::uint16_t utf8mb4_general_ci = 45;

enum class Setting : std::uint8_t {
  options = 0,
  sql_mode = 1,
  old_catalog = 2,
  auto_increment = 3,
  charsets = 4,
  time_zone = 5,
  catalog = 6,
  locale = 7,
  database_collation = 8,
  tables_for_update = 9,
  bytes_written = 10,
  invoker = 11,
  databases = 12,
  microseconds = 13,
  explicit_defaults_for_timestamp = 16,
  ddl_xid = 17,
  utf8mb4_collation = 18,
  require_primary_key = 19,
  default_table_encryption = 20,
  mariadb_microseconds = 128,
  mariadb_xid = 129,
};

void skip_databases(Cursor& cursor) {
  constexpr unsigned most_listed = 16;
  const unsigned count = cursor.byte();
  for (unsigned index = 0; count <= most_listed && index < count; ++index) {
    while (cursor.byte() != 0) {
    }
  }
}

// Returns false for an unknown setting. Its size is not known, and servers put new ones last.
bool read_setting(Cursor& cursor, StatementContext& context) {
  switch (cursor.read<Setting>()) {
    case Setting::options: context.options = cursor.read<std::uint32_t>(); break;
    case Setting::sql_mode: context.sql_mode = cursor.read<std::uint64_t>(); break;
    case Setting::old_catalog: cursor.take(cursor.byte() + 1U); break;
    case Setting::auto_increment:
      context.auto_increment_increment = cursor.read<std::uint16_t>();
      context.auto_increment_offset = cursor.read<std::uint16_t>();
      break;
    case Setting::charsets:
      context.client_charset = schema::charset_of_collation_id(cursor.read<std::uint16_t>());
      context.connection_collation = cursor.read<std::uint16_t>();
      context.server_collation = cursor.read<std::uint16_t>();
      break;
    case Setting::time_zone: context.time_zone = cursor.take(cursor.byte()); break;
    case Setting::invoker: cursor.take(cursor.byte()); [[fallthrough]];
    case Setting::catalog: cursor.take(cursor.byte()); break;
    case Setting::locale: context.locale = cursor.read<std::uint16_t>(); break;
    case Setting::database_collation: cursor.take(2); break;
    case Setting::bytes_written: cursor.take(4); break;
    case Setting::tables_for_update:
    case Setting::ddl_xid:
    case Setting::mariadb_xid: cursor.take(8); break;
    case Setting::databases: skip_databases(cursor); break;
    case Setting::microseconds:
    case Setting::mariadb_microseconds: context.microseconds = cursor.number(3); break;
    case Setting::explicit_defaults_for_timestamp:
      context.explicit_defaults_for_timestamp = cursor.byte() != 0;
      break;
    case Setting::utf8mb4_collation: context.utf8mb4_collation = cursor.read<std::uint16_t>(); break;
    case Setting::require_primary_key: context.require_primary_key = cursor.byte() != 0; break;
    case Setting::default_table_encryption: context.default_table_encryption = cursor.byte() != 0; break;
    default: return false;
  }
  return true;
}

std::string sql_mode_for(const StatementContext& context, ServerVersion replica) {
  if (!context.sql_mode) return "DEFAULT";
  std::uint64_t mode = *context.sql_mode;
  if (replica.flavor != context.version.flavor || replica.number < 80000) mode &= modes_of_both_flavors;
  if (replica.is_mysql_from(80000)) mode &= ~modes_gone_from_mysql_8;
  return std::to_string(mode);
}

// A collation that the replica may lack gives way to the default one of its character set.
std::string collation_setting(std::string_view purpose, std::uint16_t id, ServerVersion source,
                              ServerVersion replica) {
  constexpr std::uint16_t first_not_everywhere = 248;
  constexpr std::uint16_t utf8mb3_tolower_ci = 76;
  const schema::Charset* const charset = schema::charset_of_collation_id(id);
  if (id == 0) return fmt::format("collation_{} = DEFAULT", purpose);
  const bool has_it = (id < first_not_everywhere && id != utf8mb3_tolower_ci) ||
                      (replica.flavor == source.flavor &&
                       (replica.number / 100 >= source.number / 100 || replica.is_mysql_from(80000)));
  if (has_it || charset == nullptr) return fmt::format("collation_{} = {}", purpose, id);
  return fmt::format("character_set_{} = '{}'", purpose, charset->name);
}

const char* switch_text(std::optional<bool> on) { return !on ? "DEFAULT" : *on ? "1" : "0"; }

}  // namespace

QueryEvent QueryEvent::parse(const Event& event) {
  Cursor cursor{event.body};
  cursor.take(8);
  const std::size_t database_size = cursor.byte();
  QueryEvent query{.timestamp = event.timestamp, .error_code = cursor.read<std::uint16_t>()};
  query.settings = cursor.take(cursor.read<std::uint16_t>());
  query.database = cursor.take(database_size);
  cursor.byte();
  query.sql = cursor.rest();
  return query;
}

LoggedStatement QueryEvent::to_statement(ServerVersion version) const {
  LoggedStatement statement{
      std::string{sql}, {.version = version, .database = std::string{database}}, error_code};
  StatementContext& context = statement.context;
  context.timestamp = timestamp;
  Cursor cursor{settings};
  while (!cursor.at_end() && read_setting(cursor, context)) {
  }
  if (version.is_mariadb() && context.options) {
    context.explicit_defaults_for_timestamp = (*context.options & explicit_timestamp_defaults) != 0;
  }
  return statement;
}

schema::SqlSession LoggedStatement::session() const {
  const std::uint64_t mode = context.sql_mode.value_or(0);
  return {.version = context.version,
          .database = context.database,
          .server_charset = schema::charset_of_collation_id(context.server_collation),
          .ansi_quotes = (mode & ansi_quotes) != 0,
          .no_backslash_escapes = (mode & no_backslash_escapes) != 0,
          .real_as_float = (mode & real_as_float) != 0,
          .explicit_defaults_for_timestamp = context.explicit_defaults_for_timestamp};
}

std::string LoggedStatement::utf8() const {
  const schema::Charset* const charset = context.client_charset;
  if (charset == nullptr || charset == schema::binary_charset() || charset->name.starts_with("utf8")) {
    return sql;
  }
  typeconv::Buffer text;
  typeconv::append_utf8(sql, *charset, text);
  return fmt::to_string(text);
}

std::string LoggedStatement::session_settings(ServerVersion replica) const {
  const std::uint64_t options = context.options.value_or(0);
  std::string set = fmt::format(
      "SET timestamp = {}.{:06}, time_zone = {}, sql_mode = {}, foreign_key_checks = {:d}, unique_checks = "
      "{:d}, "
      "auto_increment_increment = {}, auto_increment_offset = {}, lc_time_names = {}, character_set_client = "
      "'{}', "
      "{}, {}",
      context.timestamp, context.microseconds % 1000000,
      context.time_zone.empty() ? "DEFAULT" : schema::quote_text(context.time_zone),
      sql_mode_for(context, replica), (options & no_foreign_key_checks) == 0,
      (options & no_unique_checks) == 0, context.auto_increment_increment, context.auto_increment_offset,
      context.locale, context.client_charset != nullptr ? context.client_charset->name : "utf8mb4",
      collation_setting("connection", context.connection_collation, context.version, replica),
      collation_setting("server", context.server_collation, context.version, replica));

  if (replica.is_mariadb() && replica.number >= 100502) {
    const std::uint64_t own_options = context.version.is_mariadb() ? options : 0;
    set += fmt::format(", check_constraint_checks = {:d}, sql_if_exists = {:d}",
                       (own_options & no_check_constraints) == 0, (own_options & if_exists) != 0);
  }
  return set;
}

std::vector<LoggedStatement::RestrictedSetting> LoggedStatement::restricted_settings(
    ServerVersion replica) const {
  std::vector<RestrictedSetting> settings;
  if (replica.is_mysql_from(50700) || (replica.is_mariadb() && replica.number >= 101000))
    settings.push_back({"explicit_defaults_for_timestamp",
                        switch_text(context.explicit_defaults_for_timestamp), "timestamp"});
  if (!replica.is_mysql_from(80016)) return settings;
  // Servers that do not log it mean the older collation by "utf8mb4".
  const bool is_older = context.utf8mb4_collation == 0 || context.utf8mb4_collation == utf8mb4_general_ci;
  settings.push_back({"default_collation_for_utf8mb4",
                      is_older ? "'utf8mb4_general_ci'" : "'utf8mb4_0900_ai_ci'", "utf8mb4"});
  settings.push_back({"sql_require_primary_key", switch_text(context.require_primary_key), ""});
  settings.push_back({"default_table_encryption", switch_text(context.default_table_encryption), "create"});
  return settings;
}

}  // namespace rowcast::log
