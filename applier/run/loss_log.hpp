#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "log/transaction.hpp"

namespace rowcast::run {

// The file of --loss-log. Runs add to its end.
class LossLog {
 public:
  explicit LossLog(std::string path);  // does nothing with an empty path

  [[nodiscard]] bool is_open() const { return file_ != nullptr; }
  // The lines are on disk when this returns.
  void append(const log::Spool* lines);

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace rowcast::run
