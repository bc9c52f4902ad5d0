#include "typeconv/converter.hpp"

#include <gtest/gtest.h>

#include "typeconv/log_type.hpp"
#include "typeconv/policy.hpp"
#include "typeconv/time_zone.hpp"
#include "values.hpp"

namespace rowcast::typeconv::testing {
namespace {

using namespace std::string_literals;

// The stored value as it is displayed, and what was lost.
std::string convert(std::string_view source, std::string_view text, std::string_view replica,
                    const Target& target = mysql) {
  Buffer out;
  const Loss loss =
      Converter{type_of(source), type_of(replica), target}.convert(value_of(type_of(source), text), out);
  if (loss == Loss::unstorable) return "unstorable";
  return display(type_of(replica), view(out)) + (loss == Loss::none ? "" : " "s.append(to_string(loss)));
}

Target in_berlin() {
  auto zone = std::make_shared<const TimeZone>(
      3600, std::vector<TimeZone::Transition>{{1711846800, 7200}, {1729990800, 3600}});
  return {mysql.version, [zone] { return zone; }};
}

TEST(Verdict, FollowsTheValuesThatTypesHold) {
  struct Case {
    std::string_view source, replica;
    Verdict verdict;
  };
  using enum Verdict;
  constexpr Case cases[] = {
      {"varchar(5) collate utf8mb4_bin", "varchar(5)", identical},
      {"int unsigned", "int zerofill", identical},
      {"int unsigned", "int", lossy},
      {"int unsigned", "bigint", non_lossy},
      {"int", "bigint unsigned", lossy},
      {"int", "decimal(12,2)", non_lossy},
      {"int", "decimal(11,2)", lossy},
      {"int", "double", non_lossy},
      {"int", "float", lossy},
      {"int", "varchar(11)", non_lossy},
      {"int", "varchar(10)", lossy},
      {"year", "smallint", non_lossy},
      {"decimal(10,2)", "decimal(10,5)", lossy},
      {"decimal(15,2)", "double", non_lossy},
      {"decimal(16,2)", "double", lossy},
      {"decimal(5,2)", "float", lossy},
      {"float", "double", non_lossy},
      {"float", "text", lossy},
      {"double", "varchar(24)", non_lossy},
      {"double", "varchar(23)", lossy},
      {"char(10)", "varchar(300)", non_lossy},
      {"varchar(10)", "char(20)", lossy},
      {"varchar(255) charset latin1", "varchar(64)", lossy},
      {"varchar(85) charset latin1", "tinytext", non_lossy},
      {"varchar(86) charset latin1", "tinytext", lossy},
      {"text charset latin1", "text", lossy},
      {"longtext charset latin1", "longtext", non_lossy},
      {"varchar(5) charset cp1251", "varchar(5)", non_lossy},
      {"varchar(5)", "varchar(5) charset utf8mb3", lossy},
      {"varchar(5)", "varbinary(20)", non_lossy},
      {"varbinary(5)", "varchar(5)", lossy},
      {"varbinary(5)", "varchar(5) charset latin1", non_lossy},
      {"binary(4)", "binary(9)", non_lossy},
      {"varbinary(4)", "binary(9)", lossy},
      {"enum('a','b')", "enum('c','b','a')", non_lossy},
      {"enum('a','b')", "enum('a','B')", lossy},
      {"enum('a','b')", "int", impossible},
      {"date", "datetime", non_lossy},
      {"datetime", "timestamp", lossy},
      {"timestamp(2)", "datetime(6)", non_lossy},
      {"time", "datetime", impossible},
      {"json", "longtext", non_lossy},
      {"json", "mediumtext", lossy},
      {"longtext", "json", lossy},
      {"blob", "json", impossible},
      {"point srid 4326", "geometry", non_lossy},
      {"point", "point srid 4326", lossy},
      {"multipoint", "geometrycollection", non_lossy},
      {"linestring", "blob", lossy},
      {"uuid", "char(36)", non_lossy},
      {"binary(16)", "uuid", non_lossy},
  };
  for (const auto& [source, replica, verdict] : cases) {
    EXPECT_EQ(to_string(judge(type_of(source), type_of(replica), mysql)), to_string(verdict))
        << source << " to " << replica;
  }
}

TEST(Converter, NamesEachKindOfLoss) {
  EXPECT_EQ(convert("int", "1000", "tinyint"), "127 clamped");
  EXPECT_EQ(convert("decimal(10,4)", "1.005", "decimal(5,2)"), "1.01 rounded");
  EXPECT_EQ(convert("varchar(9)", "é😀€x", "varchar(3)"), "'é😀€' cut");
  EXPECT_EQ(convert("varchar(9)", "é😀", "varchar(3) charset latin1"), "'é?' replaced");
  EXPECT_EQ(convert("varchar(9)", "ab ", "char(9)"), "'ab' cut");
  EXPECT_EQ(convert("varchar(9)", "{", "json"), "unstorable");
}

TEST(Converter, TextSurvivesOnlyInItsPlainForm) {
  EXPECT_EQ(convert("text", "1.5", "decimal(5,2)"), "1.50");
  EXPECT_EQ(convert("text", "007", "int"), "7 replaced");
  EXPECT_EQ(convert("text", "007", "int(3) zerofill"), "7");
  EXPECT_EQ(convert("text", "", "int"), "0 replaced");
  EXPECT_EQ(convert("text", "2024-02-29T10:11:12.50", "datetime(1)"), "'2024-02-29 10:11:12.5'");
  EXPECT_EQ(convert("text", "2024-02-29 10:11:12.0000001", "datetime(6)"),
            "'2024-02-29 10:11:12.000000' rounded");
  EXPECT_EQ(convert("text", "2024-02-29 10:11:12", "date"), "'2024-02-29' cut");
  EXPECT_EQ(convert("text", "2024-02-29 10:11:12", "time"), "'10:11:12' cut");
  EXPECT_EQ(convert("text", "2024-02-29", "time"), "'00:20:24' replaced");
  EXPECT_EQ(convert("text", "24-2-29", "date"), "'2024-02-29' replaced");
  EXPECT_EQ(convert("text", "2024-02-30", "date"), "'0000-00-00' replaced");
}

TEST(Converter, MySQLRoundsAFractionAndMariaDBCutsIt) {
  EXPECT_EQ(convert("datetime(1)", "2024-02-29 23:59:59.5", "datetime"), "'2024-03-01 00:00:00' rounded");
  EXPECT_EQ(convert("datetime(1)", "2024-02-29 23:59:59.5", "datetime", mariadb),
            "'2024-02-29 23:59:59' rounded");
}

TEST(Converter, KeepsADayThatItsMonthLacks) {
  EXPECT_EQ(convert("date", "2024-02-30", "datetime"), "'2024-02-30 00:00:00'");
}

TEST(Converter, LosesATimestampWhereTheClocksGoBack) {
  EXPECT_EQ(judge(type_of("timestamp"), type_of("datetime"), in_berlin()), Verdict::lossy);
  EXPECT_EQ(convert("timestamp", "2024-10-27 00:30:00", "datetime", in_berlin()), "'2024-10-27 02:30:00'");
  EXPECT_EQ(convert("timestamp", "2024-10-27 01:30:00", "datetime", in_berlin()),
            "'2024-10-27 02:30:00' replaced");
  EXPECT_EQ(convert("timestamp", "2024-10-27 01:30:00", "timestamp(1)", in_berlin()),
            "'2024-10-27 01:30:00.0'");
  EXPECT_EQ(convert("datetime", "2024-03-31 02:30:00", "timestamp", in_berlin()),
            "'2024-03-31 01:00:00' replaced");
}

TEST(Converter, ReportsACodeThatIsNoCharacterThoughThePairIsNonLossy) {
  Buffer out;
  EXPECT_EQ(
      Converter(type_of("varchar(5) charset cp1251"), type_of("varchar(5)"), mysql).convert("\1\x98", out),
      Loss::replaced);
  EXPECT_EQ(view(out), "\1?");
}

TEST(Defaults, AreEncodedOnlyIfTheTypeHoldsThem) {
  EXPECT_EQ(encode_default(type_of("binary(4)"), "a"), "\1a");
  EXPECT_EQ(encode_default(type_of("bit(12)"), "258"), "\1\2");
  EXPECT_EQ(encode_default(type_of("tinyint"), "300"), std::nullopt);
  EXPECT_EQ(implicit_default(type_of("enum('a','b')")), "\1");
  EXPECT_EQ(null_substitute(type_of("enum('a','b')"), mysql), "\0"s);
  EXPECT_EQ(null_substitute(type_of("point"), mysql), std::nullopt);
}

TEST(Render, GivesJsonForEachFamily) {
  const auto json = [](std::string_view type, std::string_view text) {
    return json_of(type_of(type), value_of(type_of(type), text));
  };
  EXPECT_EQ(json("bigint unsigned", "18446744073709551615"), "18446744073709551615");
  EXPECT_EQ(json("decimal(20,10)", "-0.05"), "-0.0500000000");
  EXPECT_EQ(json("float", "0.1"), "0.1");
  EXPECT_EQ(json("double", "1234567.5"), "1234567.5");
  EXPECT_EQ(json("varchar(30) charset latin1", "a long \"café\"\n\1"), R"("a long \"café\"\n\u0001")");
  EXPECT_EQ(json("binary(4)", "a"), R"({"base64":"YQAAAA=="})");
  EXPECT_EQ(json("time(1)", "-00:00:01.5"), R"("-00:00:01.5")");
  EXPECT_EQ(json("set('a','b')", "a,b"), R"("a,b")");
  EXPECT_EQ(json_of(column_type_of({TypeCode::varchar, 9}, nullptr), "\2a\xff"), R"({"base64":"Yf8="})");
  EXPECT_EQ(json_of(column_type_of({TypeCode::enumeration, 1}, nullptr), "\3"), "3");
}

TEST(LogType, SurvivesATableMap) {
  for (const LogType type : {LogType{TypeCode::string, 1020},
                             {TypeCode::enumeration, 2},
                             {TypeCode::bit, 12},
                             {TypeCode::decimal, 65, 30},
                             {TypeCode::time2, 0, 3},
                             {TypeCode::varchar_compressed, 41},
                             {TypeCode::vector, 4},
                             {TypeCode::typed_array, 70000, 0, TypeCode::varchar}}) {
    Buffer codes;
    Buffer metadata;
    write_log_type(type, codes, metadata);
    Bytes rest = view(metadata);
    EXPECT_EQ(read_log_type(codes[0], rest), type);
    EXPECT_TRUE(rest.empty());
  }
}

TEST(LogType, RefusesWhatNoServerWrites) {
  for (auto [code, metadata] :
       {std::pair<int, Bytes>{252, "\5"}, {246, "\5\6"}, {18, "\7"}, {16, "\1\10"}, {15, "\1"}, {99, ""}}) {
    EXPECT_THROW(static_cast<void>(read_log_type(code, metadata)), DamagedValue) << code;
  }
}

TEST(Policy, IsReadInAnyLetterCase) {
  EXPECT_EQ(to_string(parse_policy("all_signed, All_Lossy,")), "ALL_LOSSY,ALL_SIGNED");
  EXPECT_FALSE(parse_policy("ALL_LOSSY").permits(Verdict::non_lossy));
  EXPECT_THROW(static_cast<void>(parse_policy("LOSSY")), std::invalid_argument);
}

}  // namespace
}  // namespace rowcast::typeconv::testing
