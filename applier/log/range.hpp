#pragma once

#include <ctime>
#include <optional>

#include "log/reader.hpp"

// What the range options mean. Parsing throws Failure.
namespace rowcast::log {

// FILE:OFFSET, or an offset in `usual_file`.
[[nodiscard]] Progress parse_position(std::string_view option, std::string_view text,
                                      const std::string& usual_file);

// Where reading ends: at the first of the limits that it meets.
class Limits {
 public:
  Limits(const Range& range, const std::string& last_file);

  // Whether no later transaction can be within the limits.
  [[nodiscard]] bool are_reached(const Progress& progress) const;
  // Throws Failure if a limit cannot be held against this log.
  [[nodiscard]] bool exclude(const Place& place) const;
  [[nodiscard]] bool any() const { return position_ || !gtids_.empty() || time_; }

 private:
  [[nodiscard]] bool is_past_position(const SourceFile& file, std::uint64_t offset) const;

  std::optional<Progress> position_;
  GtidSet gtids_;
  std::optional<std::time_t> time_;
};

}  // namespace rowcast::log
