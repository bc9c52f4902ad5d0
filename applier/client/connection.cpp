#include "client/connection.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <mysql.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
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
constexpr unsigned tls_failed = 2026;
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

std::string connection_advice(unsigned code) {
  constexpr unsigned access_denied = 1045;
  constexpr unsigned tls_needed = 3159;
  if (code == access_denied)
    return "check the user and the password; if the account needs TLS, add ?ssl-mode=REQUIRED to the URL";
  if (code == tls_needed) return "add ?ssl-mode=REQUIRED to the URL";
  if (code != tls_failed) return "check the host and the port, and that the server runs";
  return "add ?ssl-ca=FILE to the URL, with the certificate that signed the server's; or choose less, with "
         "?ssl-mode=VERIFY_CA, REQUIRED or DISABLED";
}

void set_tls(MYSQL* mysql, const Tls& tls, TlsMode mode) {
  const bool on = true;
#ifdef MARIADB_PACKAGE_VERSION
  // This library checks the chain whenever it has a certificate to check against, and the name on request.
  if (mode != TlsMode::disabled) mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &on);
  if (mode == TlsMode::verify_identity) mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &on);
#else
  const unsigned number = SSL_MODE_DISABLED + static_cast<unsigned>(mode);
  mysql_options(mysql, MYSQL_OPT_SSL_MODE, &number);
  mysql_options(mysql, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &on);
#endif
  if (mode == TlsMode::disabled) return;
  const auto set = [mysql](mysql_option option, const std::string& path) {
    if (!path.empty()) mysql_options(mysql, option, path.c_str());
  };
  set(MYSQL_OPT_SSL_CERT, tls.certificate);
  set(MYSQL_OPT_SSL_KEY, tls.key);
  if (mode < TlsMode::verify_ca) return;
  set(MYSQL_OPT_SSL_CA, tls.ca);
  set(MYSQL_OPT_SSL_CAPATH, tls.ca.empty() && tls.ca_folder.empty() ? "/etc/ssl/certs" : tls.ca_folder);
}

// A machine that dies sends nothing, and a session that waits for its answer would wait for hours.
void notice_dead_peer(int socket) {
  for (const auto& [option, value] : {std::pair{TCP_KEEPIDLE, 10}, {TCP_KEEPINTVL, 5}, {TCP_KEEPCNT, 4}})
    setsockopt(socket, IPPROTO_TCP, option, &value, sizeof value);
  const int on = 1;
  setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
}

using Result = std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)>;

void for_each_row(MYSQL_RES* result, const std::function<void(RowView)>& take) {
  std::vector<std::optional<std::string_view>> row(mysql_num_fields(result));
  while (MYSQL_ROW values = mysql_fetch_row(result)) {
    const unsigned long* const lengths = mysql_fetch_lengths(result);
    for (std::size_t column = 0; column < row.size(); ++column) {
      row[column].reset();
      if (values[column] != nullptr) row[column].emplace(values[column], lengths[column]);
    }
    take(row);
  }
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
  Endpoint endpoint;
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

  void connect(std::chrono::seconds most_silence);
  void send(std::string_view sql) const {
    if (mysql_real_query(mysql, sql.data(), sql.size()) != 0) fail();
  }
  [[nodiscard]] Result own(MYSQL_RES* result) const {
    if (result == nullptr) fail();
    return {result, mysql_free_result};
  }

  [[nodiscard]] std::string error_text() const {
    return fmt::format("{} (error {})", mysql_error(mysql), mysql_errno(mysql));
  }
  [[noreturn]] void fail() const { throw ServerError{mysql_errno(mysql), error_text()}; }
};

void Connection::Handle::connect(std::chrono::seconds most_silence) {
  if (mysql == nullptr) throw std::bad_alloc{};
  const Address& address = endpoint.addresses.front();
  const TlsMode tls_mode = endpoint.tls.mode_for(address);
  const unsigned off = 0;
  // Else "localhost" means the default socket, at any port.
  const unsigned protocol = address.socket.empty() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
  const auto read_timeout = static_cast<unsigned>(most_silence.count());
  mysql_options(mysql, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_options(mysql, MYSQL_OPT_LOCAL_INFILE, &off);
  mysql_options(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &connect_timeout_seconds);
  mysql_options(mysql, MYSQL_OPT_MAX_ALLOWED_PACKET, &most_packet_bytes);
  mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_options4(mysql, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "rowcast");
  if (read_timeout != 0) mysql_options(mysql, MYSQL_OPT_READ_TIMEOUT, &read_timeout);
  set_tls(mysql, endpoint.tls, tls_mode);

  const std::string failed = "cannot connect to " + to_string(endpoint);
  if (mysql_real_connect(mysql, address.socket.empty() ? address.host.c_str() : "localhost",
                         endpoint.user.c_str(), endpoint.password ? endpoint.password->c_str() : "", nullptr,
                         address.port, address.socket.empty() ? nullptr : address.socket.c_str(),
                         CLIENT_MULTI_STATEMENTS | CLIENT_FOUND_ROWS) == nullptr) {
    throw ServerError{mysql_errno(mysql), fmt::format("{}: {}", failed, error_text()),
                      connection_advice(mysql_errno(mysql))};
  }
  // MariaDB's library goes on without TLS unless it is to verify.
  if (tls_mode >= TlsMode::required && mysql_get_ssl_cipher(mysql) == nullptr)
    throw ServerError{tls_failed, failed + ": the server offers no TLS", connection_advice(tls_failed)};
#ifdef MARIADB_PACKAGE_VERSION
  socket = fcntl(mysql_get_socket(mysql), F_DUPFD_CLOEXEC, 0);
#else
  socket = fcntl(mysql->net.fd, F_DUPFD_CLOEXEC, 0);
#endif
  notice_dead_peer(socket);
  version = version_of(mysql);
}

Connection::Connection(const Endpoint& endpoint, std::chrono::seconds most_silence) {
  start_library();
  for (const Address& address : endpoint.addresses) {
    handle_ = std::make_unique<Handle>();
    handle_->endpoint = endpoint;
    handle_->endpoint.addresses = {address};
    try {
      handle_->connect(most_silence);
      execute(session_settings(handle_->version) + (endpoint.unlogged ? ", sql_log_bin = 0" : ""));
      return;
    } catch (const ServerError& error) {
      if (!error.is_disconnect() || &address == &endpoint.addresses.back()) throw;
    }
  }
}

Connection::~Connection() = default;

Reply Connection::execute(std::string_view sql) { return std::move(execute_all(sql).front()); }

std::vector<Reply> Connection::execute_all(std::string_view sql) {
  MYSQL* const mysql = handle_->mysql;
  handle_->send(sql);
  std::vector<Reply> replies;
  while (true) {
    Reply& reply = replies.emplace_back();
    if (mysql_field_count(mysql) == 0) {
      reply.matched_rows = mysql_affected_rows(mysql);
    } else {
      for_each_row(handle_->own(mysql_store_result(mysql)).get(),
                   [&](RowView row) { reply.rows.emplace_back(row.begin(), row.end()); });
      reply.matched_rows = reply.rows.size();
    }
    reply.warnings = mysql_warning_count(mysql);
    const int next = mysql_next_result(mysql);
    if (next < 0) return replies;
    if (next > 0) handle_->fail();
  }
}

std::vector<Record> Connection::records(std::string_view sql) {
  handle_->send(sql);
  const Result result = handle_->own(mysql_store_result(handle_->mysql));
  const MYSQL_FIELD* const fields = mysql_fetch_fields(result.get());
  std::vector<Record> records;
  for_each_row(result.get(), [&](RowView row) {
    Record& record = records.emplace_back();
    for (std::size_t column = 0; column < row.size(); ++column)
      record[fields[column].name] = row[column].value_or("");
  });
  return records;
}

void Connection::stream(std::string_view sql, const std::function<void(RowView)>& take) {
  handle_->send(sql);
  const Result result = handle_->own(mysql_use_result(handle_->mysql));
  for_each_row(result.get(), take);
  if (mysql_errno(handle_->mysql) != 0) handle_->fail();
}

schema::ServerVersion Connection::version() const { return handle_->version; }

const Endpoint& Connection::endpoint() const { return handle_->endpoint; }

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
  std::string packet;
  const auto put = [&packet](std::uint64_t number, int bytes) {
    for (int byte = 0; byte < bytes; ++byte) packet += static_cast<char>(number >> (8 * byte));
  };
  put(request.position, 4);
  put(request.wait_at_end ? 0 : dump_without_waiting, 2);
  put(request.server_id, 4);
  packet += request.file;
  MYSQL* const mysql = handle_->mysql;
  if (mysql->methods->db_command(mysql, COM_BINLOG_DUMP, packet.data(), packet.size(), 1, nullptr) != 0) {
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
  stream = {};
  stream.file_name = request.file.c_str();
  stream.file_name_length = request.file.size();
  stream.start_position = request.position;
  stream.server_id = request.server_id;
  stream.flags = request.wait_at_end ? 0 : dump_without_waiting;
  if (mysql_binlog_open(handle_->mysql, &stream) != 0) handle_->fail();
}

std::optional<std::string_view> Connection::next_log_event() {
  MYSQL_RPL& stream = handle_->stream;
  if (mysql_binlog_fetch(handle_->mysql, &stream) != 0) handle_->fail();
  if (stream.size == 0) return std::nullopt;
  return std::string_view{reinterpret_cast<const char*>(stream.buffer) + 1, stream.size - 1};
}

#endif

std::unique_ptr<Connection> connect_preferring(const Endpoint& endpoint,
                                               const std::function<bool(Connection&)>& suits) {
  if (endpoint.addresses.size() == 1) return std::make_unique<Connection>(endpoint);
  std::unique_ptr<Connection> first;
  Endpoint member = endpoint;
  for (const Address& address : endpoint.addresses) {
    member.addresses = {address};
    try {
      auto connection = std::make_unique<Connection>(member);
      if (suits(*connection)) return connection;
      if (!first) first = std::move(connection);
    } catch (const ServerError&) {
      if (!first && &address == &endpoint.addresses.back()) throw;
    }
  }
  return first;
}

std::string library_version() {
#ifdef MARIADB_PACKAGE_VERSION
  return fmt::format("MariaDB Connector/C {}", mysql_get_client_info());
#else
  return fmt::format("libmysqlclient {}", mysql_get_client_info());
#endif
}

}  // namespace rowcast::client
