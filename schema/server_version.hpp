#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rowcast::schema {

enum class Flavor : std::uint8_t { mysql, mariadb };

struct ServerVersion {
  Flavor flavor = Flavor::mysql;
  std::uint32_t number = 80400;  // major * 10000 + minor * 100 + patch

  [[nodiscard]] bool is_mariadb() const { return flavor == Flavor::mariadb; }
  [[nodiscard]] bool is_mysql_from(std::uint32_t first) const { return !is_mariadb() && number >= first; }
  bool operator==(const ServerVersion&) const = default;
};

// Reads "8.4", "5.7.20-log", "10.11.19-MariaDB-0+deb12u1", "mariadb-10.11" or "mariadb".
[[nodiscard]] std::optional<ServerVersion> parse_server_version(std::string_view text);
[[nodiscard]] std::string to_string(ServerVersion version);

}  // namespace rowcast::schema
