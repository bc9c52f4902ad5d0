#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <thread>

namespace rowcast::cli {

struct Progress {
  std::optional<double> share_done;
  std::uint64_t rows = 0;
  std::optional<double> lag_seconds;
  std::string where;
  std::string waiting_for;
};

// While it lives, shows progress on standard error: a bar on a terminal, and elsewhere a line now and then.
class ProgressDisplay {
 public:
  explicit ProgressDisplay(std::function<Progress()> read);

 private:
  std::jthread thread_;
};

}  // namespace rowcast::cli
