#pragma once

#include <memory>
#include <optional>

#include "typeconv/converter.hpp"
#include "typeconv/pairing.hpp"
#include "typeconv/policy.hpp"

namespace rowcast::typeconv {

// A source column's type. What neither the log nor a definition gives is taken from its partner on the
// replica, and each value can be held against that guess.
class AssumedType {
 public:
  // Throws Refusal if the log itself speaks against the guess, or there is nothing to guess from.
  AssumedType(const SourceColumn& source, const schema::Column& replica, const Policy& policy,
              const Target& target);

  [[nodiscard]] const schema::ColumnType& type() const { return type_; }
  [[nodiscard]] const std::vector<std::string_view>& assumptions() const { return assumptions_; }

  [[nodiscard]] bool tests_values() const { return test_ != Test::none; }
  // Throws Refusal for a value that the guess does not explain.
  void test(Bytes value, Buffer& scratch) const;

 private:
  enum class Test : std::uint8_t { none, top_bit, well_formed, not_utf8, label_count, subtype };

  void assume_sign(const schema::ColumnType& replica, const Policy& policy);
  void assume_charset(LogType logged, const schema::ColumnType& replica);
  void assume_labels(LogType logged, const schema::ColumnType& replica);
  [[noreturn]] void refuse(std::string_view evidence) const;

  std::string column_;
  schema::ColumnType type_;
  std::string replica_type_;
  std::vector<std::string_view> assumptions_;
  std::size_t prefix_bytes_;
  Test test_ = Test::none;
  std::shared_ptr<const Converter> from_supertype_;
};

}  // namespace rowcast::typeconv
