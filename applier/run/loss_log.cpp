#include "run/loss_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.hpp"

namespace rowcast::run {

LossLog::LossLog(std::string path) : path_{std::move(path)} {
  if (path_.empty()) return;
  // It holds row values, so it is for its owner alone.
  const int descriptor = open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor >= 0) file_.reset(fdopen(descriptor, "a"));
  if (!file_) fail();

  // A run that was killed may have left half a line.
  char last = '\n';
  if (pread(descriptor, &last, 1, lseek(descriptor, 0, SEEK_END) - 1) == 1 && last != '\n')
    std::fputc('\n', file_.get());
  if (const int folder = open(std::filesystem::absolute(path_).parent_path().c_str(), O_RDONLY);
      folder >= 0) {
    fsync(folder);
    close(folder);
  }
}

void LossLog::append(const log::Spool* lines) {
  constexpr std::uint64_t step_bytes = 1U << 20U;
  if (lines == nullptr) return;
  for (std::uint64_t offset = 0; offset < lines->size(); offset += step_bytes) {
    const std::string text = lines->read_raw(offset, std::min(step_bytes, lines->size() - offset));
    if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size()) fail();
  }
  // A pipe or a terminal has nothing to sync, and says EINVAL.
  if (std::fflush(file_.get()) != 0 || (fdatasync(fileno(file_.get())) != 0 && errno != EINVAL)) fail();
}

void LossLog::fail() const {
  throw Failure{
      fmt::format("cannot write the loss log {}: {}", path_, std::generic_category().message(errno))};
}

}  // namespace rowcast::run
