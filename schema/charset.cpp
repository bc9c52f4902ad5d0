#include "schema/charset.hpp"

#include <algorithm>

#include "schema/text.hpp"

namespace rowcast::schema {
namespace {

constexpr Charset charsets[] = {
    {"armscii8", 1, 1, "armscii8_general_ci"}, {"ascii", 1, 1, "ascii_general_ci"},
    {"big5", 1, 2, "big5_chinese_ci"},         {"binary", 1, 1, "binary"},
    {"cp1250", 1, 1, "cp1250_general_ci"},     {"cp1251", 1, 1, "cp1251_general_ci"},
    {"cp1256", 1, 1, "cp1256_general_ci"},     {"cp1257", 1, 1, "cp1257_general_ci"},
    {"cp850", 1, 1, "cp850_general_ci"},       {"cp852", 1, 1, "cp852_general_ci"},
    {"cp866", 1, 1, "cp866_general_ci"},       {"cp932", 1, 2, "cp932_japanese_ci"},
    {"dec8", 1, 1, "dec8_swedish_ci"},         {"eucjpms", 1, 3, "eucjpms_japanese_ci"},
    {"euckr", 1, 2, "euckr_korean_ci"},        {"gb18030", 1, 4, "gb18030_chinese_ci"},
    {"gb2312", 1, 2, "gb2312_chinese_ci"},     {"gbk", 1, 2, "gbk_chinese_ci"},
    {"geostd8", 1, 1, "geostd8_general_ci"},   {"greek", 1, 1, "greek_general_ci"},
    {"hebrew", 1, 1, "hebrew_general_ci"},     {"hp8", 1, 1, "hp8_english_ci"},
    {"keybcs2", 1, 1, "keybcs2_general_ci"},   {"koi8r", 1, 1, "koi8r_general_ci"},
    {"koi8u", 1, 1, "koi8u_general_ci"},       {"latin1", 1, 1, "latin1_swedish_ci"},
    {"latin2", 1, 1, "latin2_general_ci"},     {"latin5", 1, 1, "latin5_turkish_ci"},
    {"latin7", 1, 1, "latin7_general_ci"},     {"macce", 1, 1, "macce_general_ci"},
    {"macroman", 1, 1, "macroman_general_ci"}, {"sjis", 1, 2, "sjis_japanese_ci"},
    {"swe7", 1, 1, "swe7_swedish_ci"},         {"tis620", 1, 1, "tis620_thai_ci"},
    {"ucs2", 2, 2, "ucs2_general_ci"},         {"ujis", 1, 3, "ujis_japanese_ci"},
    {"utf16", 2, 4, "utf16_general_ci"},       {"utf16le", 2, 4, "utf16le_general_ci"},
    {"utf32", 4, 4, "utf32_general_ci"},       {"utf8mb3", 1, 3, "utf8mb3_general_ci"},
    {"utf8mb4", 1, 4, "utf8mb4_general_ci"},
};

struct CollationIds {
  std::uint16_t first;
  std::uint16_t last;
  std::string_view charset;
};

// What information_schema lists on MySQL 5.7 to 9.6 and MariaDB 10.11, which agree on every id they share.
// clang-format off
constexpr CollationIds collation_ids[] = {
    {1, 1, "big5"}, {2, 2, "latin2"}, {3, 3, "dec8"}, {4, 4, "cp850"}, {5, 5, "latin1"}, {6, 6, "hp8"},
    {7, 7, "koi8r"}, {8, 8, "latin1"}, {9, 9, "latin2"}, {10, 10, "swe7"}, {11, 11, "ascii"},
    {12, 12, "ujis"}, {13, 13, "sjis"}, {14, 14, "cp1251"}, {15, 15, "latin1"}, {16, 16, "hebrew"},
    {18, 18, "tis620"}, {19, 19, "euckr"}, {20, 20, "latin7"}, {21, 21, "latin2"}, {22, 22, "koi8u"},
    {23, 23, "cp1251"}, {24, 24, "gb2312"}, {25, 25, "greek"}, {26, 26, "cp1250"}, {27, 27, "latin2"},
    {28, 28, "gbk"}, {29, 29, "cp1257"}, {30, 30, "latin5"}, {31, 31, "latin1"}, {32, 32, "armscii8"},
    {33, 33, "utf8mb3"}, {34, 34, "cp1250"}, {35, 35, "ucs2"}, {36, 36, "cp866"}, {37, 37, "keybcs2"},
    {38, 38, "macce"}, {39, 39, "macroman"}, {40, 40, "cp852"}, {41, 42, "latin7"}, {43, 43, "macce"},
    {44, 44, "cp1250"}, {45, 46, "utf8mb4"}, {47, 49, "latin1"}, {50, 52, "cp1251"}, {53, 53, "macroman"},
    {54, 55, "utf16"}, {56, 56, "utf16le"}, {57, 57, "cp1256"}, {58, 59, "cp1257"}, {60, 61, "utf32"},
    {62, 62, "utf16le"}, {63, 63, "binary"}, {64, 64, "armscii8"}, {65, 65, "ascii"}, {66, 66, "cp1250"},
    {67, 67, "cp1256"}, {68, 68, "cp866"}, {69, 69, "dec8"}, {70, 70, "greek"}, {71, 71, "hebrew"},
    {72, 72, "hp8"}, {73, 73, "keybcs2"}, {74, 74, "koi8r"}, {75, 75, "koi8u"}, {76, 76, "utf8mb3"},
    {77, 77, "latin2"}, {78, 78, "latin5"}, {79, 79, "latin7"}, {80, 80, "cp850"}, {81, 81, "cp852"},
    {82, 82, "swe7"}, {83, 83, "utf8mb3"}, {84, 84, "big5"}, {85, 85, "euckr"}, {86, 86, "gb2312"},
    {87, 87, "gbk"}, {88, 88, "sjis"}, {89, 89, "tis620"}, {90, 90, "ucs2"}, {91, 91, "ujis"},
    {92, 93, "geostd8"}, {94, 94, "latin1"}, {95, 96, "cp932"}, {97, 98, "eucjpms"}, {99, 99, "cp1250"},
    {101, 124, "utf16"}, {128, 151, "ucs2"}, {159, 159, "ucs2"}, {160, 183, "utf32"}, {192, 215, "utf8mb3"},
    {223, 223, "utf8mb3"}, {224, 247, "utf8mb4"}, {248, 250, "gb18030"}, {255, 271, "utf8mb4"},
    {273, 275, "utf8mb4"}, {277, 294, "utf8mb4"}, {296, 298, "utf8mb4"}, {300, 300, "utf8mb4"},
    {303, 323, "utf8mb4"}, {576, 578, "utf8mb3"}, {608, 610, "utf8mb4"}, {640, 642, "ucs2"},
    {672, 674, "utf16"}, {736, 738, "utf32"}, {1025, 1025, "big5"}, {1027, 1027, "dec8"},
    {1028, 1028, "cp850"}, {1030, 1030, "hp8"}, {1031, 1031, "koi8r"}, {1032, 1032, "latin1"},
    {1033, 1033, "latin2"}, {1034, 1034, "swe7"}, {1035, 1035, "ascii"}, {1036, 1036, "ujis"},
    {1037, 1037, "sjis"}, {1040, 1040, "hebrew"}, {1042, 1042, "tis620"}, {1043, 1043, "euckr"},
    {1046, 1046, "koi8u"}, {1048, 1048, "gb2312"}, {1049, 1049, "greek"}, {1050, 1050, "cp1250"},
    {1052, 1052, "gbk"}, {1054, 1054, "latin5"}, {1056, 1056, "armscii8"}, {1057, 1057, "utf8mb3"},
    {1059, 1059, "ucs2"}, {1060, 1060, "cp866"}, {1061, 1061, "keybcs2"}, {1062, 1062, "macce"},
    {1063, 1063, "macroman"}, {1064, 1064, "cp852"}, {1065, 1065, "latin7"}, {1067, 1067, "macce"},
    {1069, 1070, "utf8mb4"}, {1071, 1071, "latin1"}, {1074, 1075, "cp1251"}, {1077, 1077, "macroman"},
    {1078, 1079, "utf16"}, {1080, 1080, "utf16le"}, {1081, 1081, "cp1256"}, {1082, 1083, "cp1257"},
    {1084, 1085, "utf32"}, {1086, 1086, "utf16le"}, {1088, 1088, "armscii8"}, {1089, 1089, "ascii"},
    {1090, 1090, "cp1250"}, {1091, 1091, "cp1256"}, {1092, 1092, "cp866"}, {1093, 1093, "dec8"},
    {1094, 1094, "greek"}, {1095, 1095, "hebrew"}, {1096, 1096, "hp8"}, {1097, 1097, "keybcs2"},
    {1098, 1098, "koi8r"}, {1099, 1099, "koi8u"}, {1101, 1101, "latin2"}, {1102, 1102, "latin5"},
    {1103, 1103, "latin7"}, {1104, 1104, "cp850"}, {1105, 1105, "cp852"}, {1106, 1106, "swe7"},
    {1107, 1107, "utf8mb3"}, {1108, 1108, "big5"}, {1109, 1109, "euckr"}, {1110, 1110, "gb2312"},
    {1111, 1111, "gbk"}, {1112, 1112, "sjis"}, {1113, 1113, "tis620"}, {1114, 1114, "ucs2"},
    {1115, 1115, "ujis"}, {1116, 1117, "geostd8"}, {1119, 1120, "cp932"}, {1121, 1122, "eucjpms"},
    {1125, 1125, "utf16"}, {1147, 1147, "utf16"}, {1152, 1152, "ucs2"}, {1174, 1174, "ucs2"},
    {1184, 1184, "utf32"}, {1206, 1206, "utf32"}, {1216, 1216, "utf8mb3"}, {1238, 1238, "utf8mb3"},
    {1248, 1248, "utf8mb4"}, {1270, 1270, "utf8mb4"}, {2048, 2215, "utf8mb3"}, {2232, 2247, "utf8mb3"},
    {2304, 2471, "utf8mb4"}, {2488, 2503, "utf8mb4"}, {2560, 2727, "ucs2"}, {2744, 2759, "ucs2"},
    {2816, 2983, "utf16"}, {3000, 3015, "utf16"}, {3072, 3239, "utf32"}, {3256, 3271, "utf32"},
};
// clang-format on

}  // namespace

std::span<const Charset> all_charsets() { return charsets; }

const Charset* binary_charset() {
  static const Charset* const charset = find_charset("binary");
  return charset;
}

const Charset* utf8mb4_charset() {
  static const Charset* const charset = find_charset("utf8mb4");
  return charset;
}

const Charset* find_charset(std::string_view name) {
  if (equal_ignoring_case(name, "utf8")) name = "utf8mb3";
  // From the end, where the usual ones are.
  for (std::size_t i = std::size(charsets); i-- > 0;) {
    if (equal_ignoring_case(charsets[i].name, name)) return &charsets[i];
  }
  return nullptr;
}

const Charset* charset_of_collation(std::string_view name) {
  const std::size_t end = name.find('_');
  const Charset* charset = find_charset(name.substr(0, end));
  return (end == std::string_view::npos) == (charset == binary_charset()) ? charset : nullptr;
}

const Charset* charset_of_collation_id(std::uint32_t id) {
  const auto* range = std::ranges::lower_bound(collation_ids, id, {}, &CollationIds::last);
  return range != std::end(collation_ids) && range->first <= id ? find_charset(range->charset) : nullptr;
}

std::string usual_collation_name(std::string_view name) {
  std::string lower = to_lower(name);
  if (lower.starts_with("utf8_")) lower.insert(4, "mb3");
  return lower;
}

std::string_view default_collation(const Charset& charset, ServerVersion version) {
  if (&charset == utf8mb4_charset() && version.is_mysql_from(80000)) return "utf8mb4_0900_ai_ci";
  if (&charset == utf8mb4_charset() && version.is_mariadb() && version.number >= 110500) {
    return "utf8mb4_uca1400_ai_ci";
  }
  return charset.classic_collation;
}

}  // namespace rowcast::schema
