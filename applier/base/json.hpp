#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rowcast {

// One JSON object, on one line. Bytes of a text that are not UTF-8 are left out.
class JsonObject {
 public:
  JsonObject& add(std::string_view key, std::string_view text);
  JsonObject& add(std::string_view key, const JsonObject& object) { return add_json(key, object.str()); }
  JsonObject& add(std::string_view key, const std::vector<std::string>& texts);
  JsonObject& add(std::string_view key, const std::vector<JsonObject>& objects);
  template <typename Number>
  requires std::is_arithmetic_v<Number> JsonObject& add(std::string_view key, Number number) {
    return add_json(key, fmt::format("{}", number));
  }
  template <typename Value>
  JsonObject& add(std::string_view key, const std::optional<Value>& value) {
    return value ? add(key, *value) : add_json(key, "null");
  }
  JsonObject& add_json(std::string_view key, std::string_view json);

  [[nodiscard]] std::string str() const { return "{" + members_ + "}"; }

 private:
  std::string members_;
};

}  // namespace rowcast
