#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/server_version.hpp"

namespace rowcast::schema {

using ResultRow = std::vector<std::optional<std::string>>;
using ResultRows = std::vector<ResultRow>;

// All that the pure libraries need of a server. The session speaks utf8mb4 and has an empty sql_mode.
class Queries {
 public:
  virtual ~Queries() = default;
  [[nodiscard]] virtual ResultRows query(std::string_view sql) = 0;
  [[nodiscard]] virtual ServerVersion version() const = 0;
};

// A string literal for such a session.
[[nodiscard]] std::string quote_text(std::string_view text);

}  // namespace rowcast::schema
