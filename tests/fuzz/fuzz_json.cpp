// The input as a binary document, as text, and as diffs to a document.
#include "fuzz.hpp"
#include "schema/text.hpp"
#include "typeconv/json_diff.hpp"
#include "typeconv/values/json_text.hpp"

using namespace rowcast::typeconv;

namespace {

std::string print(Bytes value, JsonStyle style) {
  Buffer text;
  print_json(value, style, text);
  return fmt::to_string(text);
}

}  // namespace

void fuzz(std::string_view input) {
  const auto size = static_cast<std::uint32_t>(input.size());
  const std::string value =
      std::string{reinterpret_cast<const char*>(&size), sizeof size} + std::string{input};
  for (const JsonStyle style : {JsonStyle::server, JsonStyle::old_server, JsonStyle::compact, JsonStyle::sql})
    may_refuse<DamagedValue>([&] { print(value, style); });

  Buffer document;
  if (rowcast::schema::is_utf8(input) && parse_json(input, {}, document) != Loss::unstorable)
    print(view(document), JsonStyle::compact);

  document.clear();
  parse_json(R"({"a": [1, {"b": "text"}, 2.5], "n": null, "name": "x"})", {}, document);
  may_refuse<DamagedValue>([&] {
    Buffer patched;
    apply_json_diffs(view(document), value, patched);
    print(view(patched), JsonStyle::compact);
  });
}
