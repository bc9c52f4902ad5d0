#include "client/connection.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <mysql.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace rowcast::client {
namespace {

constexpr unsigned long most_packet_bytes = 1UL << 30;
constexpr unsigned connect_timeout_seconds = 10;
constexpr unsigned most_server_timeout_seconds = 31536000;
constexpr unsigned access_denied = 1045;
constexpr unsigned dump_without_waiting = 1;

void start_library() {
  static const int failed = [] {
    std::signal(SIGPIPE, SIG_IGN);
    return mysql_library_init(0, nullptr, nullptr);
  }();
  if (failed != 0) throw Failure{"the MySQL client library did not start"};
}

schema::ServerVersion version_of(MYSQL* mysql) {
  std::string_view text = mysql_get_server_info(mysql);
  // MariaDB greets with this in front, for the sake of old replicas.
  constexpr std::string_view disguise = "5.5.5-";
  if (text.starts_with(disguise)) text.remove_prefix(disguise.size());
  const auto version = schema::parse_server_version(text);
  if (!version) throw Failure{fmt::format("the server's version, '{}', cannot be read", text)};
  return *version;
}

// Overrides every global setting that could change a result or end an idle session.
std::string session_settings(schema::ServerVersion version) {
  std::string sql = fmt::format(
      "SET NAMES utf8mb4, sql_mode = '', time_zone = '+00:00', autocommit = 1, completion_type = 0, "
      "sql_safe_updates = 0, sql_auto_is_null = 0, sql_big_selects = 1, sql_quote_show_create = 1, "
      "sql_select_limit = {0}, wait_timeout = {1}, net_write_timeout = {1}",
      UINT64_MAX, most_server_timeout_seconds);
  if (version.is_mysql_from(50708)) sql += ", max_execution_time = 0";
  if (version.is_mariadb() && version.number >= 100300) {
    sql += ", max_statement_time = 0, idle_transaction_timeout = 0, idle_write_transaction_timeout = 0";
  }
  return sql;
}

schema::ResultRows rows_of(MYSQL_RES* result) {
  schema::ResultRows rows;
  const unsigned count = mysql_num_fields(result);
  while (MYSQL_ROW values = mysql_fetch_row(result)) {
    const unsigned long* const lengths = mysql_fetch_lengths(result);
    schema::ResultRow& row = rows.emplace_back(count);
    for (unsigned column = 0; column < count; ++column) {
      if (values[column] != nullptr) row[column].emplace(values[column], lengths[column]);
    }
  }
  return rows;
}

}  // namespace

bool ServerError::is_disconnect() const {
  constexpr std::array<unsigned, 20> codes{
      1040, 1203,                          // too many connections
      1053, 1152, 1184, 1927, 3169, 4031,  // shutdown, killed, idle
      1158, 1159, 1160, 1161,              // the server's side of a broken link
      2002, 2003, 2005, 2012,              // no connection
      2006, 2013, 2055, 5014,              // the client's side of a broken link
  };
  return std::ranges::find(codes, code_) != codes.end();
}

struct Connection::Handle {
  MYSQL* mysql = mysql_init(nullptr);
  int socket = -1;  // a duplicate: the library closes its own when it fails, and the number may be used again
  schema::ServerVersion version;
  bool multiple_statements = true;
#ifndef MARIADB_PACKAGE_VERSION
  MYSQL_RPL stream{};
#endif

  Handle() = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    mysql_close(mysql);
    if (socket >= 0) close(socket);
  }

  [[nodiscard]] std::string error_text() const {
    return fmt::format("{} (error {})", mysql_error(mysql), mysql_errno(mysql));
  }
  [[noreturn]] void fail() const { throw ServerError{mysql_errno(mysql), error_text()}; }
};

Connection::Connection(const Endpoint& endpoint, std::chrono::seconds most_silence) {
  start_library();
  handle_ = std::make_unique<Handle>();
  MYSQL* const mysql = handle_->mysql;
  if (mysql == nullptr) throw std::bad_alloc{};

  const unsigned off = 0;
  const unsigned protocol = MYSQL_PROTOCOL_TCP;  // else "localhost" means the default socket, at any port
  const auto read_timeout = static_cast<unsigned>(most_silence.count());
  mysql_options(mysql, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_options(mysql, MYSQL_OPT_LOCAL_INFILE, &off);
  mysql_options(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &connect_timeout_seconds);
  mysql_options(mysql, MYSQL_OPT_MAX_ALLOWED_PACKET, &most_packet_bytes);
  mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_options4(mysql, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "rowcast");
  if (read_timeout != 0) mysql_options(mysql, MYSQL_OPT_READ_TIMEOUT, &read_timeout);

  if (mysql_real_connect(mysql, endpoint.host.c_str(), endpoint.user.c_str(),
                         endpoint.password ? endpoint.password->c_str() : nullptr, nullptr, endpoint.port,
                         nullptr, CLIENT_MULTI_STATEMENTS | CLIENT_FOUND_ROWS) == nullptr) {
    const unsigned code = mysql_errno(mysql);
    throw ServerError{code,
                      fmt::format("cannot connect to {}: {}", to_string(endpoint), handle_->error_text()),
                      code == access_denied ? "check the user and the password"
                                            : "check the host and the port, and that the server runs"};
  }
#ifdef MARIADB_PACKAGE_VERSION
  handle_->socket = fcntl(mysql_get_socket(mysql), F_DUPFD_CLOEXEC, 0);
#else
  handle_->socket = fcntl(mysql->net.fd, F_DUPFD_CLOEXEC, 0);
#endif
  handle_->version = version_of(mysql);
  execute(session_settings(handle_->version));
}

Connection::~Connection() = default;

Reply Connection::execute(std::string_view sql) { return std::move(execute_all(sql).front()); }

std::vector<Reply> Connection::execute_all(std::string_view sql) {
  MYSQL* const mysql = handle_->mysql;
  if (mysql_real_query(mysql, sql.data(), sql.size()) != 0) handle_->fail();
  std::vector<Reply> replies;
  while (true) {
    Reply& reply = replies.emplace_back();
    if (mysql_field_count(mysql) == 0) {
      reply.matched_rows = mysql_affected_rows(mysql);
    } else {
      const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result{mysql_store_result(mysql),
                                                                            mysql_free_result};
      if (!result) handle_->fail();
      reply.rows = rows_of(result.get());
      reply.matched_rows = reply.rows.size();
    }
    reply.warnings = mysql_warning_count(mysql);
    const int next = mysql_next_result(mysql);
    if (next < 0) return replies;
    if (next > 0) handle_->fail();
  }
}

schema::ServerVersion Connection::version() const { return handle_->version; }

void Connection::allow_multiple_statements(bool allow) {
  if (allow == handle_->multiple_statements) return;
  const auto option = allow ? MYSQL_OPTION_MULTI_STATEMENTS_ON : MYSQL_OPTION_MULTI_STATEMENTS_OFF;
  if (mysql_set_server_option(handle_->mysql, option) != 0) handle_->fail();
  handle_->multiple_statements = allow;
}

std::uint64_t Connection::id() const { return mysql_thread_id(handle_->mysql); }

void Connection::cut() { shutdown(handle_->socket, SHUT_RDWR); }

// The two client libraries have nothing in common for reading a log.
#ifdef MARIADB_PACKAGE_VERSION

void Connection::request_log(const LogRequest& request) {
  constexpr int binlog_dump_gtid = 30;
  constexpr unsigned through_gtids = 4;
  std::string packet;
  const auto put = [&packet](std::uint64_t number, int bytes) {
    for (int byte = 0; byte < bytes; ++byte) packet += static_cast<char>(number >> (8 * byte));
  };
  const unsigned flags = request.wait_at_end ? 0 : dump_without_waiting;
  if (request.gtids) {
    put(flags | through_gtids, 2);
    put(request.server_id, 4);
    put(0, 4);  // the length of a file name
    put(request.position, 8);
    put(request.gtids->size(), 4);
    packet += *request.gtids;
  } else {
    put(request.position, 4);
    put(flags, 2);
    put(request.server_id, 4);
    packet += request.file;
  }
  MYSQL* const mysql = handle_->mysql;
  const auto command = request.gtids ? static_cast<enum_server_command>(binlog_dump_gtid) : COM_BINLOG_DUMP;
  if (mysql->methods->db_command(mysql, command, packet.data(), packet.size(), 1, nullptr) != 0) {
    handle_->fail();
  }
}

std::optional<std::string_view> Connection::next_log_event() {
  const unsigned long size = mysql_net_read_packet(handle_->mysql);
  if (size == packet_error) handle_->fail();
  const std::string_view packet{reinterpret_cast<const char*>(handle_->mysql->net.read_pos), size};
  if (packet.empty() || packet.front() != '\0') return std::nullopt;
  return packet.substr(1);
}

#else

void Connection::request_log(const LogRequest& request) {
  MYSQL_RPL& stream = handle_->stream;
  std::string gtids = request.gtids.value_or("");
  stream = {};
  stream.file_name = request.file.c_str();
  stream.file_name_length = request.file.size();
  stream.start_position = request.position;
  stream.server_id = request.server_id;
  stream.flags = (request.wait_at_end ? 0 : dump_without_waiting) | (request.gtids ? MYSQL_RPL_GTID : 0);
  stream.gtid_set_arg = gtids.data();
  stream.gtid_set_encoded_size = gtids.size();
  if (mysql_binlog_open(handle_->mysql, &stream) != 0) handle_->fail();
}

std::optional<std::string_view> Connection::next_log_event() {
  MYSQL_RPL& stream = handle_->stream;
  if (mysql_binlog_fetch(handle_->mysql, &stream) != 0) handle_->fail();
  if (stream.size == 0) return std::nullopt;
  return std::string_view{reinterpret_cast<const char*>(stream.buffer) + 1, stream.size - 1};
}

#endif

}  // namespace rowcast::client
