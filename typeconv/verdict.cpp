#include "typeconv/verdict.hpp"

#include <array>

#include "typeconv/converter.hpp"
#include "typeconv/values/writer.hpp"
#include "typeconv/witness.hpp"

namespace rowcast::typeconv {
namespace {

using schema::ColumnType;
using schema::TypeKind;

// ALTER TABLE takes more, but it stores something else than the value: the position of a label, the digits of
// a date as a number, or a TIME on the day that it runs.
bool is_possible(const ColumnType& source, const ColumnType& replica) {
  const auto lacks_labels = [](const ColumnType& type) { return type.has_labels() && type.labels.empty(); };
  if (lacks_labels(source) || lacks_labels(replica)) return false;
  const Family from = family_of(source);
  const Family to = family_of(replica);
  if (from == to) {
    if (from == Family::identifier) return source.kind == replica.kind;
    return source.kind != TypeKind::time || replica.kind == TypeKind::time;
  }
  if (to == Family::string)
    return (from != Family::geometry && from != Family::vector) || is_binary_string(replica);
  if (from != Family::string || to == Family::geometry) return false;
  if (to == Family::json) return !is_binary_string(source);
  return to != Family::vector || is_binary_string(source);
}

}  // namespace

Verdict judge(const ColumnType& source, const ColumnType& replica, const Target& target) {
  if (have_same_values(source, replica)) return Verdict::identical;
  if (!is_possible(source, replica)) return Verdict::impossible;
  return find_witness(source, replica, target) ? Verdict::lossy : Verdict::non_lossy;
}

std::optional<std::string> example_loss(const ColumnType& source, const ColumnType& replica,
                                        const Target& target) {
  if (have_same_values(source, replica) || !is_possible(source, replica)) return std::nullopt;
  const std::optional<Witness> witness = find_witness(source, replica, target);
  if (!witness) return std::nullopt;
  return witness->value(source);
}

std::string_view to_string(Verdict verdict) {
  constexpr std::array<std::string_view, 4> names{"identical", "non_lossy", "lossy", "impossible"};
  return names.at(static_cast<std::size_t>(verdict));
}

}  // namespace rowcast::typeconv
