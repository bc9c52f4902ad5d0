#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rowcast::client {

struct Endpoint {
  std::string user;
  std::optional<std::string> password;
  std::string host;
  std::uint16_t port = 3306;
};

[[nodiscard]] bool is_url(std::string_view text);

// Reads mysql://user[:password]@host[:port]. Throws Failure, which never quotes the URL.
[[nodiscard]] Endpoint parse_url(std::string_view url);

// user@host:port, without the password.
[[nodiscard]] std::string to_string(const Endpoint& endpoint);

}  // namespace rowcast::client
