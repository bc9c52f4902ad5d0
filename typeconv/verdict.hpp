#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "schema/column_type.hpp"
#include "schema/server_version.hpp"

namespace rowcast::typeconv {

class TimeZone;

// What a conversion depends on besides the two types.
struct Target {
  schema::ServerVersion version;  // the replica's: its ALTER TABLE is the reference
  // The replica's time zone, asked for only by pairs that need it. UTC if unset.
  std::function<std::shared_ptr<const TimeZone>()> time_zone;
};

// A fact about the values that two types can hold. Collations and NULL play no part.
enum class Verdict : std::uint8_t { identical, non_lossy, lossy, impossible };

[[nodiscard]] Verdict judge(const schema::ColumnType& source, const schema::ColumnType& replica,
                            const Target& target);
[[nodiscard]] std::string_view to_string(Verdict verdict);

}  // namespace rowcast::typeconv
