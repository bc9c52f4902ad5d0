#include "typeconv/values/json_binary.hpp"

#include "typeconv/byte_order.hpp"

namespace rowcast::typeconv {
namespace {

constexpr std::size_t key_size_bytes = 2;

Bytes slice(Bytes bytes, std::size_t offset, std::size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    throw DamagedValue{"a JSON value runs past its end"};
  return bytes.substr(offset, size);
}

std::size_t number_at(Bytes bytes, std::size_t offset, std::size_t size) {
  return load_little(slice(bytes, offset, size).data(), size);
}

std::size_t offset_bytes_of(JsonType type) {
  return type == JsonType::large_object || type == JsonType::large_array ? 4 : 2;
}

// 0 where the size varies.
std::size_t fixed_size(JsonType type) {
  switch (type) {
    case JsonType::literal: return 1;
    case JsonType::int16:
    case JsonType::uint16: return 2;
    case JsonType::int32:
    case JsonType::uint32: return 4;
    case JsonType::int64:
    case JsonType::uint64:
    case JsonType::real: return 8;
    default: return 0;
  }
}

bool is_inlined(JsonType type, std::size_t offset_bytes) {
  return fixed_size(type) != 0 && fixed_size(type) <= offset_bytes;
}

// Finds the end of a value that starts `rest`.
JsonValue value_at(JsonType type, Bytes rest) {
  JsonValue value{type, rest};
  if (fixed_size(type) != 0) return {type, slice(rest, 0, fixed_size(type))};
  if (value.is_container())
    return {type, slice(rest, 0, number_at(rest, offset_bytes_of(type), offset_bytes_of(type)))};
  if (type != JsonType::string && type != JsonType::opaque) {
    throw DamagedValue{fmt::format("a JSON value has the unknown type {}", static_cast<unsigned>(type))};
  }
  const Bytes contents = value.contents();
  return {type, {rest.data(), contents.data() + contents.size()}};
}

}  // namespace

Bytes JsonValue::contents() const {
  constexpr int most_size_bits = 35;
  std::size_t offset = type == JsonType::opaque ? 1 : 0;
  std::size_t size = 0;
  for (int shift = 0; shift < most_size_bits; shift += 7) {
    const std::size_t byte = number_at(body, offset++, 1);
    size |= (byte & 0x7f) << shift;
    if (byte < 0x80) return slice(body, offset, size);
  }
  throw DamagedValue{"a JSON string has a size without an end"};
}

JsonValue read_json(Bytes document) {
  if (document.empty()) return {JsonType::literal, {"\0", 1}};
  return value_at(static_cast<JsonType>(document.front()), document.substr(1));
}

JsonContainer::JsonContainer(JsonValue value)
    : body_{value.body},
      is_object_{value.is_object()},
      offset_bytes_{offset_bytes_of(value.type)},
      count_{number_at(body_, 0, offset_bytes_)} {}

JsonMember JsonContainer::operator[](std::size_t index) const {
  const std::size_t key_entry_bytes = is_object_ ? offset_bytes_ + key_size_bytes : 0;
  const std::size_t key_entry = 2 * offset_bytes_ + index * key_entry_bytes;
  const Bytes key = is_object_ ? slice(body_, number_at(body_, key_entry, offset_bytes_),
                                       number_at(body_, key_entry + offset_bytes_, key_size_bytes))
                               : Bytes{};
  const Bytes entry = slice(body_, 2 * offset_bytes_ + count_ * key_entry_bytes + index * (1 + offset_bytes_),
                            1 + offset_bytes_);
  const auto type = static_cast<JsonType>(entry.front());
  if (is_inlined(type, offset_bytes_)) return {key, value_at(type, entry.substr(1))};
  return {key, value_at(type, body_.substr(std::min(number_at(entry, 1, offset_bytes_), body_.size())))};
}

void append_json_string_body(Bytes text, Buffer& out) {
  std::size_t size = text.size();
  for (; size >= 0x80; size >>= 7) out.push_back(static_cast<char>(size | 0x80));
  out.push_back(static_cast<char>(size));
  append(text, out);
}

JsonType append_json_container(bool is_object, std::span<const JsonMember> members, Buffer& out) {
  const auto header_size = [&](std::size_t offset_bytes) {
    return 2 * offset_bytes +
           members.size() * ((is_object ? offset_bytes + key_size_bytes : 0) + 1 + offset_bytes);
  };
  const auto total_size = [&](std::size_t offset_bytes) {
    std::size_t size = header_size(offset_bytes);
    for (const auto& [key, value] : members) {
      size += key.size() + (is_inlined(value.type, offset_bytes) ? 0 : value.body.size());
    }
    return size;
  };
  const bool is_large = total_size(2) > 0xffff;
  const std::size_t offset_bytes = is_large ? 4 : 2;
  append_little(members.size(), offset_bytes, out);
  append_little(total_size(offset_bytes), offset_bytes, out);

  std::size_t offset = header_size(offset_bytes);
  for (const JsonMember& member : is_object ? members : members.first(0)) {
    append_little(offset, offset_bytes, out);
    append_little(member.key.size(), key_size_bytes, out);
    offset += member.key.size();
  }
  for (const auto& [key, value] : members) {
    out.push_back(static_cast<char>(value.type));
    if (is_inlined(value.type, offset_bytes)) {
      const std::uint64_t bits = load_little(value.body.data(), value.body.size());
      append_little(value.type == JsonType::int16 ? extend_sign(bits, 2) : bits, offset_bytes, out);
    } else {
      append_little(offset, offset_bytes, out);
      offset += value.body.size();
    }
  }
  for (const JsonMember& member : members) append(member.key, out);
  for (const auto& [key, value] : members) {
    if (!is_inlined(value.type, offset_bytes)) append(value.body, out);
  }
  if (is_object) return is_large ? JsonType::large_object : JsonType::small_object;
  return is_large ? JsonType::large_array : JsonType::small_array;
}

void append_json_document(JsonValue value, Buffer& out) {
  append_little(1 + value.body.size(), 4, out);
  out.push_back(static_cast<char>(value.type));
  append(value.body, out);
}

}  // namespace rowcast::typeconv
