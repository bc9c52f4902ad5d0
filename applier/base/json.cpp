#include "base/json.hpp"

#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

namespace rowcast {
namespace {

std::string quote(std::string_view text) {
  const std::string utf8 = boost::locale::conv::utf_to_utf<char>(text.begin(), text.end());
  rapidjson::StringBuffer json;
  rapidjson::Writer<rapidjson::StringBuffer>{json}.String(utf8.data(), utf8.size());
  return {json.GetString(), json.GetSize()};
}

template <typename Item, typename Render>
std::string array_of(const std::vector<Item>& items, Render render) {
  std::vector<std::string> rendered(items.size());
  std::ranges::transform(items, rendered.begin(), render);
  return fmt::format("[{}]", fmt::join(rendered, ","));
}

}  // namespace

JsonObject& JsonObject::add(std::string_view key, std::string_view text) {
  return add_json(key, quote(text));
}

JsonObject& JsonObject::add(std::string_view key, const std::vector<std::string>& texts) {
  return add_json(key, array_of(texts, quote));
}

JsonObject& JsonObject::add(std::string_view key, const std::vector<JsonObject>& objects) {
  return add_json(key, array_of(objects, &JsonObject::str));
}

JsonObject& JsonObject::add_json(std::string_view key, std::string_view json) {
  members_ += fmt::format("{}{}:{}", members_.empty() ? "" : ",", quote(key), json);
  return *this;
}

}  // namespace rowcast
