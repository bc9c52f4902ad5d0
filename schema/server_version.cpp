#include "schema/server_version.hpp"

#include <fmt/core.h>

#include <charconv>

#include "schema/text.hpp"

namespace rowcast::schema {

std::optional<ServerVersion> parse_server_version(std::string_view text) {
  const std::string lower = to_lower(text);
  if (lower == "mariadb") return ServerVersion{Flavor::mariadb, 101100};
  if (lower == "mysql") return ServerVersion{};
  bool mariadb = lower.find("mariadb") != std::string::npos;
  std::string_view rest = lower;
  for (const std::string_view prefix : {"mariadb-", "mariadb ", "mysql-", "mysql "}) {
    if (rest.starts_with(prefix)) rest.remove_prefix(prefix.size());
  }
  // MariaDB greets old clients as 5.5.5.
  if (mariadb && rest.starts_with("5.5.5-1")) rest.remove_prefix(6);

  std::uint32_t parts[3] = {0, 0, 99};  // a series stands for its latest release
  std::size_t count = 0;
  do {
    if (count > 0) rest.remove_prefix(1);
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), parts[count]);
    if (error != std::errc{} || parts[count] > 99) return std::nullopt;
    rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
  } while (++count < 3 && rest.starts_with('.'));
  if (count < 2 || (count < 3 && !rest.empty() && rest[0] != '-')) return std::nullopt;
  mariadb |= parts[0] >= 10 && parts[0] <= 12 && !lower.starts_with("mysql");
  return ServerVersion{mariadb ? Flavor::mariadb : Flavor::mysql,
                       parts[0] * 10000 + parts[1] * 100 + parts[2]};
}

std::string to_string(ServerVersion version) {
  return fmt::format("{} {}.{}.{}", version.is_mariadb() ? "MariaDB" : "MySQL", version.number / 10000,
                     version.number / 100 % 100, version.number % 100);
}

}  // namespace rowcast::schema
