#pragma once

#include <string>

#include "typeconv/bytes.hpp"

namespace rowcast::replica {

// X'00ff': bytes in SQL, whatever the session's character set and sql_mode.
[[nodiscard]] std::string hex_literal(typeconv::Bytes bytes);

// SHA-256, in hexadecimal.
[[nodiscard]] std::string digest(typeconv::Bytes bytes);

}  // namespace rowcast::replica
