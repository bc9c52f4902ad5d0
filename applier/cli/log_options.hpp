#pragma once

#include "cli/options.hpp"
#include "log/reader.hpp"

// The options of every command that reads a log.
namespace rowcast::cli {

[[nodiscard]] OptionGroup range_options();
[[nodiscard]] log::Range read_range(const Options& options);

}  // namespace rowcast::cli
