#pragma once

#include <cstdint>
#include <span>

#include "typeconv/bytes.hpp"

// MySQL's binary JSON, as of 5.7 to 9.6. Sizes and offsets take two bytes in a small container and four in a
// large one. Offsets count from the container's start, so a container can be moved as it is.
//   document  := type body
//   container := count size (key-offset key-size:2)* (type offset-or-short-body)* key* body*    no keys in an
//   array string    := size bytes          opaque := column-type size bytes          these sizes take seven
//   bits a byte
namespace rowcast::typeconv {

// How many containers the servers allow inside one another.
constexpr int deepest_json = 100;

enum class JsonType : std::uint8_t {
  small_object,
  large_object,
  small_array,
  large_array,
  literal,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  real,
  string,
  opaque = 15,
};

enum class JsonLiteral : std::uint8_t { null, true_value, false_value };

struct JsonValue {
  JsonType type;
  Bytes body;

  [[nodiscard]] bool is_container() const { return type <= JsonType::large_array; }
  [[nodiscard]] bool is_object() const { return type <= JsonType::large_object; }
  [[nodiscard]] Bytes contents() const;  // of a string or an opaque value
};

struct JsonMember {
  Bytes key;  // empty in an array
  JsonValue value;
};

// The order of an object's keys.
[[nodiscard]] inline bool is_key_before(Bytes first, Bytes second) {
  return first.size() != second.size() ? first.size() < second.size() : first < second;
}

// Takes a document without its length. An empty one is JSON's null. All reading throws DamagedValue.
[[nodiscard]] JsonValue read_json(Bytes document);

class JsonContainer {
 public:
  explicit JsonContainer(JsonValue value);

  [[nodiscard]] std::size_t size() const { return count_; }
  [[nodiscard]] JsonMember operator[](std::size_t index) const;

 private:
  Bytes body_;
  bool is_object_;
  std::size_t offset_bytes_;
  std::size_t count_;
};

void append_json_string_body(Bytes text, Buffer& out);

// Appends the body of an object, whose keys must be in order, or of an array. The members may not borrow from
// `out`.
JsonType append_json_container(bool is_object, std::span<const JsonMember> members, Buffer& out);

// Appends a column's value: the length, and the document.
void append_json_document(JsonValue value, Buffer& out);

}  // namespace rowcast::typeconv
