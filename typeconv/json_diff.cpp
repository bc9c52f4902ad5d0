// The diffs of MySQL 8.0 to 9.6, with sizes as packed integers:
//   diff := operation:1 size path [size document]      a removal has no document
#include "typeconv/json_diff.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "schema/text.hpp"
#include "typeconv/byte_order.hpp"
#include "typeconv/values/ascii.hpp"
#include "typeconv/values/json_binary.hpp"
#include "typeconv/values/json_text.hpp"

namespace rowcast::typeconv {
namespace {

enum class Operation : std::uint8_t { replace, insert, remove };

Bytes take_bytes(Bytes& diffs, std::size_t size) {
  if (size > diffs.size()) throw DamagedValue{"a partial JSON update runs past its end"};
  const Bytes taken = diffs.substr(0, size);
  diffs.remove_prefix(size);
  return taken;
}

Bytes take_sized(Bytes& diffs) {
  std::size_t size = byte_at(take_bytes(diffs, 1), 0);
  if (size > 251) {
    const Bytes digits = take_bytes(diffs, size == 252 ? 2 : size == 253 ? 3 : 8);
    size = load_little(digits.data(), digits.size());
  }
  return take_bytes(diffs, size);
}

// One diff. Only the containers on its path are written anew.
class Diff {
 public:
  explicit Diff(Bytes& diffs)
      : operation_{static_cast<Operation>(take_bytes(diffs, 1).front())}, path_{take_sized(diffs)} {
    if (operation_ > Operation::remove) throw DamagedValue{"a partial JSON update has an unknown operation"};
    if (operation_ != Operation::remove) value_ = read_json(take_sized(diffs));
  }

  // Returns the new document, which borrows from `out` or the diffs.
  JsonValue apply(JsonValue root, Buffer& out) const {
    Bytes legs = path_;
    if (!take_one_of(legs, "$") || (legs.empty() && operation_ != Operation::replace)) fail();
    return apply(root, legs, 0, out);
  }

  [[nodiscard]] std::string as_sql(const std::string& document) const {
    const std::string path = "_utf8mb4 " + schema::quote_bytes(path_);
    if (operation_ == Operation::remove) return fmt::format("JSON_REMOVE({}, {})", document, path);
    Buffer value;
    Buffer sql;
    append_json_document(value_, value);
    print_json(view(value), JsonStyle::sql, sql);
    return fmt::format("JSON_{}({}, {}, {})",
                       operation_ == Operation::replace ? "REPLACE"
                       : path_.ends_with(']')           ? "ARRAY_INSERT"
                                                        : "INSERT",
                       document, path, view(sql));
  }

 private:
  struct Place {
    std::size_t index;
    bool exists;
  };

  [[noreturn]] void fail() const {
    constexpr std::size_t most_shown = 200;
    throw DamagedValue{fmt::format("a partial JSON update names the path {}, which its document lacks",
                                   path_.substr(0, most_shown))};
  }

  // Reads .name or ."name".
  std::string take_key(Bytes& legs) const {
    if (!take_one_of(legs, ".")) fail();
    if (!legs.starts_with('"'))
      return std::string{take_bytes(legs, std::min(legs.find_first_of(".["), legs.size()))};
    std::size_t end = 1;
    while (end < legs.size() && legs[end] != '"') end += legs[end] == '\\' ? 2 : 1;
    Buffer parsed;
    if (end >= legs.size() || parse_json(take_bytes(legs, end + 1), {}, parsed) != Loss::none) fail();
    return std::string{read_json(payload_of(view(parsed))).contents()};
  }

  // Reads [n], [last] or [last-n]. A place outside the array is its nearest end.
  Place take_index(Bytes& legs, std::size_t count) const {
    if (!take_one_of(legs, "[")) fail();
    const bool from_end = legs.starts_with("last");
    if (from_end) legs.remove_prefix(legs.starts_with("last-") ? 5 : 4);
    const std::size_t number = number_of(take_digits(legs));
    if (!take_one_of(legs, "]")) fail();
    if (number >= count) return {from_end ? 0 : count, false};
    return {from_end ? count - 1 - number : number, true};
  }

  JsonValue apply(JsonValue node, Bytes legs, int depth, Buffer& out) const {
    if (legs.empty()) return value_;
    if (!node.is_container() || depth >= deepest_json) fail();
    const JsonContainer container{node};
    std::vector<JsonMember> members;
    std::size_t member_bytes = 0;
    for (std::size_t index = 0; index < container.size(); ++index) {
      const JsonMember& member = members.emplace_back(container[index]);
      member_bytes += member.key.size() + member.value.body.size();
    }
    if (member_bytes > node.body.size()) throw DamagedValue{"the members of a JSON value overlap"};

    std::string key;
    Place place{};
    if (node.is_object()) {
      key = take_key(legs);
      place.index =
          std::ranges::lower_bound(members, Bytes{key}, is_key_before, &JsonMember::key) - members.begin();
      place.exists = place.index < members.size() && members[place.index].key == key;
    } else {
      place = take_index(legs, members.size());
    }

    Buffer inner;
    const auto member = members.begin() + static_cast<std::ptrdiff_t>(place.index);
    if (legs.empty() && operation_ == Operation::insert) {
      if ((node.is_object() && place.exists) || key.size() > 0xffff) fail();
      members.insert(member, {key, value_});
    } else if (!place.exists) {
      fail();
    } else if (legs.empty() && operation_ == Operation::remove) {
      members.erase(member);
    } else {
      member->value = apply(member->value, legs, depth + 1, inner);
    }
    out.clear();
    const JsonType type = append_json_container(node.is_object(), members, out);
    return {type, view(out)};
  }

  Operation operation_;
  Bytes path_;
  JsonValue value_{};
};

}  // namespace

void apply_json_diffs(Bytes document, Bytes diffs, Buffer& out) {
  JsonValue root = read_json(payload_of(document));
  std::array<Buffer, 2> bodies;  // each diff reads one and writes the other
  diffs = payload_of(diffs);
  for (std::size_t turn = 0; !diffs.empty(); ++turn) root = Diff{diffs}.apply(root, bodies[turn % 2]);
  append_json_document(root, out);
}

std::string json_diffs_as_sql(std::string column, Bytes diffs) {
  for (diffs = payload_of(diffs); !diffs.empty();) column = Diff{diffs}.as_sql(column);
  return column;
}

}  // namespace rowcast::typeconv
