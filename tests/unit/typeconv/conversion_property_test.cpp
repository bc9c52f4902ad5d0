// What a verdict promises, over every pair of a list of types. SEED=n explores.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <map>
#include <random>

#include "typeconv/log_type.hpp"
#include "typeconv/values/number.hpp"
#include "typeconv/values/writer.hpp"
#include "values.hpp"

namespace rowcast::typeconv::testing {
namespace {

using schema::ColumnType;
using schema::TypeKind;

// clang-format off
constexpr std::string_view type_names[] = {
    "tinyint", "tinyint unsigned", "smallint", "mediumint unsigned", "int", "int unsigned", "bigint", "bigint unsigned",
    "int(7) zerofill", "decimal(5,2)", "decimal(10,2) unsigned", "decimal(10,5)", "decimal(15,15)", "decimal(16,15)",
    "decimal(7,0)", "decimal(20,0)", "decimal(65,30)", "float", "float unsigned", "float(5,2)", "double", "double(12,4)",
    "bit(1)", "bit(12)", "bit(64)", "year", "char(10) charset latin1", "char(10)", "char(64)", "char(9) charset utf16",
    "varchar(10) charset ascii", "varchar(40) charset latin1", "varchar(256) charset latin1", "varchar(85) charset utf8mb3",
    "varchar(10)", "varchar(24)", "varchar(85)", "varchar(30) charset gbk", "varchar(30) charset gb18030",
    "varchar(30) charset cp1251", "varchar(64) compressed", "tinytext", "tinytext charset latin1", "text", "longtext",
    "binary(4)", "binary(16)", "varbinary(40)", "tinyblob", "longblob", "date", "time", "time(3)", "time(6)", "datetime",
    "datetime(3)", "datetime(6)", "timestamp", "timestamp(6)", "enum('a','b','c')", "enum('c','é','b','a')",
    "enum('a','é') charset latin1", "set('a','b','c')", "set('c','b','a','d','e','f','g','h','i')", "json", "geometry",
    "point", "point srid 4326", "vector(2)", "vector(9)", "uuid", "inet4", "inet6"};
// clang-format on

class ValueMaker {
 public:
  explicit ValueMaker(unsigned seed) : random_{seed} {}

  // Whatever the type makes of random text is one of its values.
  std::string make(const ColumnType& type) {
    Buffer value;
    while (true) {
      const bool is_bytes =
          type.kind == TypeKind::geometry || type.kind == TypeKind::vector || type.kind >= TypeKind::uuid;
      const std::string text = is_bytes ? bytes_for(type) : text_for(type);
      const Codec& codec = is_bytes ? Codec::binary() : Codec::utf8mb4();
      value.clear();
      if (TextWriter{type, utc_syntax({})}.store({text, &codec}, value) != Loss::unstorable)
        return fmt::to_string(value);
    }
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  std::string pick(std::initializer_list<std::string_view> parts, std::size_t count) {
    std::string text;
    while (count-- > 0) text += parts.begin()[below(parts.size())];
    return text;
  }

  std::string numeral() {
    const auto digits = [this](std::size_t count) {
      return pick({"0", "1", "2", "4", "5", "7", "9", "9"}, count);
    };
    const std::string whole = pick({"", "-"}, 1) + digits(1 + below(below(2) == 0 ? 4 : 22));
    if (below(4) == 0) return fmt::format("{}.{}e{}", whole, digits(17), static_cast<int>(below(600)) - 300);
    return below(2) == 0 ? whole : whole + "." + digits(1 + below(20));
  }

  std::string clock(std::size_t hours) {
    return fmt::format("{:02}:{:02}:{:02}.{:06}", below(hours), below(60), below(60),
                       below(2) * below(1'000'000));
  }

  std::string date() {
    return fmt::format("{:04}-{:02}-{:02} {}", below(2) == 0 ? below(10000) : 1971 + below(60), below(13),
                       below(29), clock(24));
  }

  std::string text_for(const ColumnType& type) {
    switch (family_of(type)) {
      case Family::number: return numeral();
      case Family::temporal: return type.kind == TypeKind::time ? pick({"", "-"}, 1) + clock(839) : date();
      case Family::labels: return pick({"a", "b", "c", "é", "i", "a,b", "c,a", "a,b,c,i", ""}, 1);
      case Family::json:
        return fmt::format(R"({{"k": [{}, "{}", null]}})", numeral(),
                           pick({"a", "é", "😀", "\\n"}, below(90)));
      default: break;
    }
    if (below(3) == 0)
      return below(2) == 0 ? numeral() : pick({"a", "A", "b,a", "a,b", "2", "0.5", "2024-02-29"}, 1);
    const std::size_t length = below(2) == 0 ? below(12) : below(300);
    return below(2) == 0 ? pick({pick({"x", "é", "€", "я", "😀"}, 1)}, length)
                         : pick({"a", " ", "é", "€", "中", "😀", {"\0", 1}}, length);
  }

  std::string bytes_for(const ColumnType& type) {
    const auto bytes = [this](std::size_t count) { return pick({{"\0", 1}, "\x01", "\x3f", "\xc0"}, count); };
    if (type.kind != TypeKind::geometry) return bytes(4 + 4 * below(9));
    const std::string srid = pick({{"\0\0\0\0", 4}, {"\xe6\x10\0\0", 4}}, 1);
    if (below(2) == 0) return srid + std::string{"\1\1\0\0\0", 5} + bytes(16);
    return srid + std::string{"\1\2\0\0\0\2\0\0\0", 9} + bytes(32);
  }

  std::mt19937_64 random_;
};

class ConversionProperty : public ::testing::TestWithParam<Target> {
 protected:
  ConversionProperty() {
    const char* chosen = std::getenv("SEED");
    const unsigned seed = chosen != nullptr ? std::atoi(chosen) : 1;
    fmt::print("SEED={}\n", seed);
    ValueMaker maker{seed};
    for (const std::string_view name : type_names) {
      Sampled& sampled = types_.emplace_back(Sampled{type_of(name)});
      for (int count = 0; count < 60; ++count) sampled.values.push_back(maker.make(sampled.type));
    }
  }

  struct Sampled {
    ColumnType type;
    std::vector<std::string> values;
  };

  template <typename Check>
  void for_each_pair(Verdict verdict, Check check) const {
    int pairs = 0;
    for (const Sampled& source : types_) {
      for (const Sampled& replica : types_) {
        if (judge(source.type, replica.type, GetParam()) != verdict) continue;
        SCOPED_TRACE(to_sql(source.type) + " to " + to_sql(replica.type));
        check(source, replica.type, Converter{source.type, replica.type, GetParam()});
        ++pairs;
      }
    }
    EXPECT_GE(pairs, std::ssize(types_));
  }

  // Whether the replica's value gives the source's back, by a conversion in the other direction.
  static bool comes_back(const ColumnType& source, Bytes value, const ColumnType& replica, Bytes stored) {
    if (replica.is_string() && source.kind == TypeKind::bit && replica.kind == TypeKind::long_string) {
      // Such a string has the bytes of the BIT, which ALTER TABLE would read back as digits.
      return payload_of(stored) == value;
    }
    Buffer back;
    if (source.has_labels() && is_binary_string(replica)) {
      // The bytes are in the labels' character set.
      TextWriter{source, utc_syntax({})}.store({payload_of(stored), &codec_of(source)}, back);
    } else if ((replica.kind == TypeKind::float32 || replica.kind == TypeKind::float64) &&
               replica.length != 0 && !source.is_string() && source.kind != TypeKind::year) {
      // A FLOAT(M,D) or DOUBLE(M,D) stands for the number that it shows.
      Buffer shown;
      Converter{replica, type_of("text"), GetParam()}.convert(stored, shown);
      Converter{type_of("text"), source, GetParam()}.convert(view(shown), back);
    } else {
      Converter{replica, source, GetParam()}.convert(stored, back);
    }
    return view(back) == value || (display(source, value) == "-0" && display(source, view(back)) == "0");
  }

  std::vector<Sampled> types_;
};

TEST_P(ConversionProperty, IdenticalTypesKeepTheirBytes) {
  for_each_pair(Verdict::identical, [](const Sampled&, const ColumnType&, const Converter& converter) {
    EXPECT_TRUE(converter.copies());
  });
}

TEST_P(ConversionProperty, ANonLossyPairRoundTripsEveryValue) {
  for_each_pair(
      Verdict::non_lossy, [](const Sampled& source, const ColumnType& replica, const Converter& converter) {
        for (const std::string& value : source.values) {
          Buffer stored;
          ASSERT_EQ(converter.convert(value, stored), Loss::none) << display(source.type, value);
          ASSERT_TRUE(comes_back(source.type, value, replica, view(stored))) << display(source.type, value);
        }
      });
}

TEST_P(ConversionProperty, EachLossyPairHasAValueThatItLoses) {
  for_each_pair(Verdict::lossy,
                [](const Sampled& source, const ColumnType& replica, const Converter& converter) {
                  const std::string example = example_loss(source.type, replica, GetParam()).value_or("");
                  ASSERT_FALSE(example.empty());
                  Buffer stored;
                  EXPECT_NE(converter.convert(example, stored), Loss::none) << display(source.type, example);
                });
}

TEST_P(ConversionProperty, NoLossGoesUncounted) {
  for_each_pair(Verdict::lossy, [](const Sampled& source, const ColumnType& replica,
                                   const Converter& converter) {
    // Text comes back in the replica's notation, 1.5 as 1.50, so there the meaning is compared.
    const Family family = family_of(replica);
    const bool is_parsed =
        source.type.is_string() && (family == Family::number || family == Family::temporal);
    for (const std::string& value : source.values) {
      Buffer stored;
      if (converter.convert(value, stored) != Loss::none) continue;
      if (!is_parsed && replica.kind != TypeKind::json) {
        ASSERT_TRUE(comes_back(source.type, value, replica, view(stored))) << display(source.type, value);
      } else if (family == Family::number) {
        const ColumnType text = type_of("text");
        Buffer numeral;
        Converter{source.type, text, GetParam()}.convert(value, numeral);
        const double expected = std::strtod(std::string{payload_of(view(numeral))}.c_str(), nullptr);
        const double found = std::strtod(json_of(replica, view(stored)).c_str(), nullptr);
        ASSERT_NEAR(found, expected, std::abs(expected) * (replica.kind == TypeKind::float32 ? 1e-7 : 1e-15));
      }
    }
  });
}

TEST_P(ConversionProperty, DamagedBytesAreConvertedOrRefused) {
  std::mt19937 random{1};
  int refused = 0;
  for_each_pair(Verdict::lossy, [&](const Sampled& source, const ColumnType&, const Converter& converter) {
    const std::size_t prefix_bytes = width_of(log_type_of(source.type)).prefix_bytes;
    for (std::string value : std::span{source.values}.first(5)) {
      if (value.size() == prefix_bytes) continue;
      value[prefix_bytes + random() % (value.size() - prefix_bytes)] = static_cast<char>(random());
      try {
        Buffer out;
        converter.convert(value, out);
        append_json(source.type, value, out);
      } catch (const DamagedValue&) {
        ++refused;
      }
    }
  });
  EXPECT_GT(refused, 0);
}

INSTANTIATE_TEST_SUITE_P(Flavors, ConversionProperty, ::testing::Values(mysql, mariadb),
                         [](const auto& flavor) {
                           return flavor.param.version.is_mariadb() ? "MariaDB" : "MySQL";
                         });

}  // namespace
}  // namespace rowcast::typeconv::testing
