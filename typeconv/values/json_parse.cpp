#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "typeconv/values/json_binary.hpp"
#include "typeconv/values/json_text.hpp"
#include "typeconv/values/number.hpp"
#include "typeconv/values/text.hpp"

namespace rowcast::typeconv {
namespace {

template <typename Narrow>
bool fits(Integer number) {
  return number == static_cast<Narrow>(number);
}

// Builds binary JSON from the inside out: the end of a container replaces its members with its own body.
// The methods in CamelCase are RapidJSON's.
class JsonBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonBuilder> {
 public:
  Loss build(Bytes text, bool first_key_wins, Buffer& out) {
    pieces_.clear();
    bodies_.clear();
    depth_ = 0;
    loss_ = Loss::none;
    first_key_wins_ = first_key_wins;
    rapidjson::MemoryStream stream{text.data(), text.size()};
    if (reader_.Parse<rapidjson::kParseNumbersAsStringsFlag>(stream, *this).IsError() ||
        stream.Tell() != text.size()) {
      return Loss::unstorable;
    }
    append_json_document(value_of(0), out);
    return loss_;
  }

  bool Null() { return add_literal(JsonLiteral::null); }
  bool Bool(bool truth) { return add_literal(truth ? JsonLiteral::true_value : JsonLiteral::false_value); }

  bool RawNumber(const char* data, rapidjson::SizeType size, bool /*copy*/) {
    Bytes text{data, size};
    const bool negative = text.starts_with('-');
    const bool is_integer = text.find_first_of(".eE") == Bytes::npos;
    const Decimal number = Decimal::parse(text);
    const Integer whole = number.integer_part();
    if (is_integer && fits<std::int16_t>(whole)) return add_number(JsonType::int16, whole, 2);
    if (is_integer && fits<std::int32_t>(whole)) return add_number(JsonType::int32, whole, 4);
    if (is_integer && fits<std::int64_t>(whole)) return add_number(JsonType::int64, whole, 8);
    if (is_integer && fits<std::uint64_t>(whole)) return add_number(JsonType::uint64, whole, 8);
    const double real = std::copysign(number.to_real(), negative ? -1 : 1);
    if (!std::isfinite(real)) return false;
    if (Decimal::of_real(real) != number) loss_ = first_of(loss_, Loss::rounded);
    return add_number(JsonType::real, std::bit_cast<std::uint64_t>(real), 8);
  }

  bool String(const char* data, rapidjson::SizeType size, bool /*copy*/) {
    start_piece(JsonType::string);
    append_json_string_body({data, size}, bodies_);
    return is_unicode({data, size});
  }

  bool Key(const char* data, rapidjson::SizeType size, bool /*copy*/) {
    start_piece(JsonType::string);
    append({data, size}, bodies_);
    return size <= 0xffff && is_unicode({data, size});
  }

  bool StartObject() { return ++depth_ <= deepest_json; }
  bool StartArray() { return ++depth_ <= deepest_json; }
  bool EndObject(rapidjson::SizeType count) { return end_container(true, count); }
  bool EndArray(rapidjson::SizeType count) { return end_container(false, count); }

 private:
  // A key or a value. It ends where the next starts.
  struct Piece {
    JsonType type;
    std::size_t offset;
  };

  void start_piece(JsonType type) { pieces_.push_back({type, bodies_.size()}); }

  [[nodiscard]] JsonValue value_of(std::size_t piece) const {
    const std::size_t end = piece + 1 < pieces_.size() ? pieces_[piece + 1].offset : bodies_.size();
    return {pieces_[piece].type, view(bodies_).substr(pieces_[piece].offset, end - pieces_[piece].offset)};
  }

  // An escape can name half a surrogate pair.
  bool is_unicode(Bytes text) {
    Loss loss = Loss::none;
    static_cast<void>(as_utf8({text, &Codec::utf8mb4()}, scratch_, loss));
    return loss == Loss::none;
  }

  bool add_number(JsonType type, Integer bits, std::size_t bytes) {
    start_piece(type);
    append_little(static_cast<std::uint64_t>(bits), bytes, bodies_);
    return true;
  }

  bool add_literal(JsonLiteral literal) {
    return add_number(JsonType::literal, static_cast<int>(literal), 1);
  }

  void order_members() {
    std::ranges::sort(members_, [this](const JsonMember& first, const JsonMember& second) {
      if (first.key != second.key) return is_key_before(first.key, second.key);
      const char* one = first.value.body.data();
      const char* other = second.value.body.data();
      return first_key_wins_ ? one < other : one > other;
    });
    const auto end = std::unique(
        members_.begin(), members_.end(),
        [](const JsonMember& first, const JsonMember& second) { return first.key == second.key; });
    if (end != members_.end()) loss_ = first_of(loss_, Loss::cut);
    members_.erase(end, members_.end());
  }

  bool end_container(bool is_object, std::size_t count) {
    --depth_;
    const std::size_t step = is_object ? 2 : 1;
    const std::size_t first = pieces_.size() - count * step;
    members_.clear();
    for (std::size_t piece = first; piece < pieces_.size(); piece += step) {
      members_.push_back({is_object ? value_of(piece).body : Bytes{}, value_of(piece + step - 1)});
    }
    if (is_object) order_members();
    scratch_.clear();
    const JsonType type = append_json_container(is_object, members_, scratch_);
    if (count > 0) bodies_.resize(pieces_[first].offset);
    pieces_.resize(first);
    start_piece(type);
    append(view(scratch_), bodies_);
    return bodies_.size() <= longest_value_bytes;
  }

  rapidjson::Reader reader_;
  std::vector<Piece> pieces_;
  std::vector<JsonMember> members_;
  Buffer bodies_;
  Buffer scratch_;
  int depth_ = 0;
  bool first_key_wins_ = false;
  Loss loss_ = Loss::none;
};

}  // namespace

Loss parse_json(Bytes utf8, schema::ServerVersion version, Buffer& out) {
  thread_local JsonBuilder builder;  // keeps its storage from one value to the next
  return builder.build(utf8, !version.is_mysql_from(80003), out);
}

}  // namespace rowcast::typeconv
