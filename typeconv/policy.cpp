#include "typeconv/policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "schema/text.hpp"

namespace rowcast::typeconv {
namespace {

struct Mode {
  std::string_view name;
  bool Policy::*flag;
};

constexpr std::array modes_in_order{
    Mode{"ALL_LOSSY", &Policy::all_lossy},         Mode{"ALL_NON_LOSSY", &Policy::all_non_lossy},
    Mode{"IF_VALUE_FITS", &Policy::if_value_fits}, Mode{"ALL_UNSIGNED", &Policy::all_unsigned},
    Mode{"ALL_SIGNED", &Policy::all_signed},
};

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

const Mode& find_mode(std::string_view name) {
  std::vector<std::string> names;
  for (const Mode& mode : modes_in_order) {
    if (schema::equal_ignoring_case(name, mode.name)) return mode;
    names.emplace_back(mode.name);
  }
  throw std::invalid_argument{fmt::format("'{}' is none of the conversion modes {}{}", name,
                                          fmt::join(names, ", "), schema::suggestion(name, names))};
}

}  // namespace

bool Policy::permits(Verdict verdict) const {
  switch (verdict) {
    case Verdict::identical: return true;
    case Verdict::non_lossy: return all_non_lossy || if_value_fits;
    case Verdict::lossy: return all_lossy || if_value_fits;
    case Verdict::impossible: return false;
  }
  return false;
}

Policy parse_policy(std::string_view modes) {
  Policy policy;
  for (std::size_t start = 0; start < modes.size();) {
    const std::size_t end = std::min(modes.find(',', start), modes.size());
    const std::string_view name = trim(modes.substr(start, end - start));
    if (!name.empty()) policy.*find_mode(name).flag = true;
    start = end + 1;
  }
  return policy;
}

std::string to_string(const Policy& policy) {
  std::string text;
  for (const Mode& mode : modes_in_order) {
    if (!(policy.*mode.flag)) continue;
    if (!text.empty()) text += ',';
    text += mode.name;
  }
  return text;
}

}  // namespace rowcast::typeconv
