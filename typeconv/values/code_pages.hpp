#pragma once

#include <string_view>

#include "typeconv/values/codec.hpp"

namespace rowcast::typeconv {

// A character set that is not Unicode: ICU's nearest table, and where the servers differ from it.
// A difference is FROM=TO or FIRST-LAST=TO in hexadecimal. A range counts up from TO; without TO it has no
// mapping.
struct CodePage {
  std::string_view charset;
  Form form;
  const char* icu_name;
  std::string_view to_unicode;
  std::string_view from_unicode;  // where it is not the first code that maps to the character
};

[[nodiscard]] const CodePage& code_page(std::string_view charset);

}  // namespace rowcast::typeconv
