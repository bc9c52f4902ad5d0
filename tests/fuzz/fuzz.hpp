#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>

// Each target defines this. Bad input must end in one of the project's own errors, never in anything else.
void fuzz(std::string_view input);

inline void require(bool holds) {
  if (!holds) std::abort();
}

// The path of a file in memory that holds the bytes until the next call.
inline std::string as_file(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  return "/proc/self/fd/" + std::to_string(file);
}

template <typename Refusal, typename... Others>
void may_refuse(const auto& work) {
  try {
    if constexpr (sizeof...(Others) > 0) {
      may_refuse<Others...>(work);
    } else {
      work();
    }
  } catch (const Refusal&) {
    return;
  }
}
