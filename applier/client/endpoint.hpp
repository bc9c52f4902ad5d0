#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rowcast::client {

enum class TlsMode : std::uint8_t { disabled, preferred, required, verify_ca, verify_identity };

struct Address {
  std::string host;
  std::uint16_t port = 3306;
  std::string socket;  // if set, in place of the other two

  // By its spelling alone: what a name resolves to can change.
  [[nodiscard]] bool is_local() const;
};

struct Tls {
  std::optional<TlsMode> mode;
  std::string ca;
  std::string ca_folder;
  std::string certificate;
  std::string key;

  [[nodiscard]] TlsMode mode_for(const Address& address) const;
};

struct Endpoint {
  std::string user;
  std::optional<std::string> password;
  std::vector<Address> addresses;  // the members of one cluster or topology; never empty
  Tls tls;
  bool unlogged = false;  // its sessions write nothing to the server's binary log
};

// Options of the mysql client by name: user, password, host, port, socket, ssl-mode, ssl-ca and so on.
using ClientOptions = std::map<std::string, std::string, std::less<>>;

[[nodiscard]] bool is_url(std::string_view text);

// Reads mysql://[user[:password]@][host[:port][,host[:port]...]][?option=value&...], and takes what that
// leaves out from `defaults`. Throws Failure, which never quotes the URL.
[[nodiscard]] Endpoint parse_url(std::string_view url, ClientOptions defaults = {});

// user@host:port, without the password.
[[nodiscard]] std::string to_string(const Endpoint& endpoint);

}  // namespace rowcast::client
