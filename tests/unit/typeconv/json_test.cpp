#include <gtest/gtest.h>

#include "typeconv/byte_order.hpp"
#include "typeconv/json_diff.hpp"
#include "typeconv/values/json_text.hpp"
#include "values.hpp"

namespace rowcast::typeconv::testing {
namespace {

using namespace std::string_literals;

std::string document(std::string_view text) { return value_of(type_of("json"), text); }
std::string printed(Bytes value) { return json_of(type_of("json"), value); }

std::string with_length(Bytes bytes) {
  Buffer value;
  append_little(bytes.size(), 4, value);
  return fmt::to_string(value).append(bytes);
}

Loss loss_of(Bytes text) {
  Buffer out;
  return parse_json(text, mysql.version, out);
}

enum Operation : char { replace, insert, remove };

std::string diff(Operation operation, std::string_view path, std::string_view text = "") {
  const auto sized = [](Bytes bytes) { return static_cast<char>(bytes.size()) + std::string{bytes}; };
  return char{operation} + sized(path) + (operation == remove ? "" : sized(document(text).substr(4)));
}

std::string patched(std::string_view text, const std::string& diffs) {
  Buffer out;
  apply_json_diffs(document(text), with_length(diffs), out);
  return printed(view(out));
}

TEST(Json, AnEmptyValueIsNull) { EXPECT_EQ(printed(with_length("")), "null"); }

TEST(Json, LosesOnlyRepeatedKeysAndExcessDigits) {
  EXPECT_EQ(loss_of(R"( {"b":1.50, "a":18446744073709551615} )"), Loss::none);
  EXPECT_EQ(loss_of(R"({"a":1, "a":2})"), Loss::cut);
  EXPECT_EQ(loss_of("18446744073709551617"), Loss::rounded);
  for (const Bytes text :
       {Bytes{""}, Bytes{"[1] x"}, Bytes{"1\0", 2}, Bytes{"1e999"}, Bytes{R"("\udc00")"}}) {
    EXPECT_EQ(loss_of(text), Loss::unstorable) << text;
  }
}

TEST(Json, LargeContainersRoundTrip) {
  const std::string text = R"({"n":[-7,70000,true],"text":")" + std::string(70000, 'x') + R"(","small":-7})";
  EXPECT_EQ(printed(document(text)), text);
}

TEST(Json, NestsAsDeepAsOnTheServer) {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_EQ(printed(document(nested(100))), nested(100));
  EXPECT_EQ(loss_of(nested(101)), Loss::unstorable);
  EXPECT_EQ(loss_of(nested(1'000'000)), Loss::unstorable);
}

TEST(Json, RefusesAnArrayThatHoldsItself) {
  EXPECT_THROW(printed(with_length("\2\1\0\7\0\2\0\0"s)), DamagedValue);
}

TEST(Json, RefusesMembersThatShareTheirBytes) {
  std::string body = "\0\0\4\0"s;
  for (int depth = 0; depth < 90; ++depth) {  // each array has the one before it twice
    Buffer header;
    append_little(2 | (body.size() + 10) << 16, 4, header);
    body = fmt::to_string(header).append("\2\12\0\2\12\0"s).append(body);
  }
  EXPECT_THROW(printed(with_length("\2" + body)), DamagedValue);
}

TEST(JsonDiff, ReplacesInsertsAndRemovesInOrder) {
  EXPECT_EQ(
      patched(R"({"a":[1,2,3],"b c":{"d":1}})",
              diff(replace, "$.a[1]", R"("two")") + diff(remove, "$.a[0]") + diff(insert, "$.a[9]", "4") +
                  diff(insert, R"($."b c"."\"")", "[]") + diff(replace, "$.a[last-1]", "null")),
      R"({"a":["two",null,4],"b c":{"\"":[],"d":1}})");
}

TEST(JsonDiff, RefusesAPathThatTheDocumentLacks) {
  for (const std::string_view path : {"$.b", "$.a[1]", "$.a.b", "$[0]", "a", R"($."a)"}) {
    EXPECT_THROW(patched(R"({"a":[1]})", diff(replace, path, "1")), DamagedValue) << path;
  }
  EXPECT_THROW(patched("[]", "\0\11$"s), DamagedValue);
}

}  // namespace
}  // namespace rowcast::typeconv::testing
