#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string_view>

namespace rowcast::typeconv {

// A "value" is one column's bytes as they stand in a row image, length prefix included.
using Bytes = std::string_view;

// Grows without filling, and keeps its storage when cleared.
using Buffer = fmt::memory_buffer;

[[nodiscard]] inline Bytes view(const Buffer& buffer) { return {buffer.data(), buffer.size()}; }

// Bytes that no server would have written for their type.
class DamagedValue : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace rowcast::typeconv
