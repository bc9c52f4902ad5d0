#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>

#include "fuzz.hpp"

#ifdef ROWCAST_LIBFUZZER

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}

#else

// Replays a folder of inputs that once failed.
int main(int count, char** words) {
  require(count == 2 && !std::filesystem::is_empty(words[1]));
  for (const auto& entry : std::filesystem::directory_iterator{words[1]}) {
    std::cout << entry.path() << std::endl;
    std::ifstream file{entry.path(), std::ios::binary};
    fuzz(std::string{std::istreambuf_iterator<char>{file}, {}});
  }
}

#endif
