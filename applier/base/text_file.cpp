#include "base/text_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "base/error.hpp"

namespace rowcast {

std::string read_text_start(const std::string& path, std::size_t most_bytes) {
  std::ifstream file{path, std::ios::binary};
  std::string text;
  for (std::array<char, 4096> block{}; file && text.size() < most_bytes;)
    text.append(block.data(), file.read(block.data(), block.size()).gcount());
  if (!file && !file.eof())
    throw Failure{fmt::format("cannot read {}: {}", path, std::generic_category().message(errno))};
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

std::string read_text(const std::string& path, std::size_t most_bytes) {
  constexpr std::size_t mark_bytes = 3;
  std::string text = read_text_start(path, most_bytes + mark_bytes);
  if (text.find('\0') != std::string::npos)
    throw Failure{fmt::format("{} is not UTF-8 text: it has zero bytes, as UTF-16 has", path)};
  if (text.size() >= most_bytes)
    throw Failure{fmt::format("{} is larger than {} MB", path, most_bytes >> 20U)};
  return text;
}

}  // namespace rowcast
