#pragma once

#include <optional>
#include <string>
#include <vector>

#include "typeconv/assumed_type.hpp"
#include "typeconv/row.hpp"

namespace rowcast::typeconv {

// One replica column, and where its values come from.
struct ColumnConversion {
  // Unset for a column that only the replica has, or that the replica must compute for itself.
  std::optional<std::size_t> source;
  schema::ColumnType source_type;
  Verdict verdict = Verdict::identical;
};

// What an image is for. A before image only finds a row, so nothing in it is ever stored or lost.
enum class ImageRole : std::uint8_t { before, inserted, updated };

struct LostValue {
  std::size_t column;  // on the replica
  Loss loss;
  Cell original;
};

// A row in the replica's columns. Its cells borrow from the source's and from `bytes`.
struct ConvertedRow {
  std::vector<Cell> cells;
  std::vector<LostValue> losses;
  Buffer bytes;
};

// How rows of one source table become rows of one replica table. Threads may share one.
class ConversionTable {
 public:
  // Throws Refusal if the columns cannot be paired. Pairs that the policy refuses are listed, not thrown.
  ConversionTable(const SourceTable& source, const schema::Table& replica, const PairingRules& rules,
                  const Policy& policy, const Target& target);

  [[nodiscard]] const std::vector<ColumnConversion>& columns() const { return columns_; }  // the replica's
  [[nodiscard]] const std::vector<std::size_t>& dropped() const { return dropped_; }       // the source's
  [[nodiscard]] const Pairing& pairing() const { return pairing_; }
  // What was taken to be the same as on the replica: "signs", "labels".
  [[nodiscard]] const std::vector<std::string_view>& assumptions() const { return assumptions_; }

  // Throws Refusal, which names every column whose pair the policy does not allow.
  void require_permitted() const;

  // Whether a source image is already an image of the replica's, less its hidden index columns.
  [[nodiscard]] bool keeps_bytes() const { return keeps_bytes_; }
  // Whether convert() would also find nothing to test, and can be left out.
  [[nodiscard]] bool passes_through() const { return keeps_bytes_ && !tests_values_; }

  // Throws Refusal for a loss that the policy does not allow, or a value that speaks against an assumption.
  void convert(Cells source, ImageRole role, ConvertedRow& row) const;

 private:
  struct Step {
    std::size_t source = 0;
    std::size_t column = 0;
    std::optional<Converter> converter;  // unset where values keep their bytes
    std::optional<AssumedType> assumed;  // set where values test it
    bool refuses_null = false;
    bool finds_row = false;
    bool has_default = false;                  // the source's, for an insert that leaves the column out
    std::optional<std::string> default_value;  // unset for NULL
    std::optional<std::string> null_substitute;
  };

  void add_step(const SourceColumn& source, std::size_t column, const AssumedType& assumed,
                const Target& target);
  void carry_hashes(const SourceTable& source, std::vector<bool>& paired);
  void unpair_computed_columns(const SourceTable& source);
  void lose(const Step& step, Loss loss, Cell original, ImageRole role, ConvertedRow& row) const;

  schema::Table replica_;
  Policy policy_;
  Pairing pairing_;
  std::vector<ColumnConversion> columns_;
  std::vector<std::size_t> dropped_;
  std::vector<std::string_view> assumptions_;
  std::vector<Step> steps_;
  bool keeps_bytes_ = true;
  bool tests_values_ = false;
};

// MariaDB finds a keyless row by all of its columns, the hidden hashes of long unique indexes among them.
[[nodiscard]] bool matches_on_hashes(const schema::Table& table, schema::ServerVersion version);

// The columns that an expression from a server names.
[[nodiscard]] std::vector<std::size_t> columns_in(std::string_view expression, const schema::Table& table);

}  // namespace rowcast::typeconv
