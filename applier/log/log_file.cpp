#include "log/log_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "base/error.hpp"

namespace rowcast::log {
namespace {

constexpr std::size_t buffer_bytes = std::size_t{128} << 10;  // stays in the processor's cache
constexpr Bytes encrypted_magic = "\375bin";

[[noreturn]] void fail_to_read(const std::string& path) {
  throw Failure{fmt::format("cannot read {}: {}", path, std::generic_category().message(errno))};
}

// The magic is also a timestamp, of a day in 2028, so the format description after it must be there too.
bool starts_another_log(Bytes bytes) {
  if (!bytes.starts_with(log_magic) || bytes.size() < log_magic.size() + header_bytes) return false;
  const Event first = Event::parse(bytes.substr(log_magic.size()));
  return first.type == EventType::format_description && first.end_position == first.size + log_magic.size();
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

bool wait_to_read(int descriptor, Deadline deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  pollfd request{descriptor, POLLIN, 0};
  return poll(&request, 1, static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT32_MAX))) > 0;
}

LogFile::LogFile(const std::string& path)
    : path_{path}, descriptor_{path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)} {
  struct stat status {};
  if (descriptor_.get() < 0 || fstat(descriptor_.get(), &status) != 0) fail_to_read(path);
  regular_ = S_ISREG(status.st_mode) && path != "-";
}

std::uint64_t LogFile::file_size() const {
  struct stat status {};
  if (fstat(descriptor_.get(), &status) != 0) fail_to_read(path_);
  return status.st_size;
}

bool LogFile::is_gone() const {
  struct stat opened {};
  struct stat named {};
  return fstat(descriptor_.get(), &opened) != 0 || stat(path_.c_str(), &named) != 0 ||
         opened.st_ino != named.st_ino || static_cast<std::uint64_t>(opened.st_size) < file_offset_;
}

LogFile::Read LogFile::fill(std::size_t wanted, Deadline deadline) {
  while (end_ - begin_ < wanted) {
    // The buffer doubles as bytes arrive, so a false length allocates nothing.
    const std::size_t held = end_ - begin_;
    const std::size_t capacity = wanted <= buffer_bytes ? buffer_bytes
                                 : held < capacity_     ? capacity_
                                 : regular_             ? wanted
                                                        : std::min(wanted, 2 * capacity_);
    if (capacity != capacity_) {
      auto buffer = std::make_unique_for_overwrite<char[]>(capacity);
      unread().copy(buffer.get(), held);
      buffer_ = std::move(buffer);
      capacity_ = capacity;
    } else if (begin_ != 0) {
      std::memmove(buffer_.get(), buffer_.get() + begin_, held);
    }
    begin_ = 0;
    end_ = held;

    if (!regular_ && !wait_to_read(descriptor_.get(), deadline)) return Read::idle;
    const ssize_t size = read(descriptor_.get(), buffer_.get() + end_, capacity_ - end_);
    if (size < 0) fail_to_read(path_);
    if (size == 0) return Read::end;
    end_ += size;
    file_offset_ += size;
  }
  return Read::event;
}

LogFile::Read LogFile::read_magic(Deadline deadline) {
  const Read read = fill(log_magic.size(), deadline);
  if (read != Read::event) return read;
  if (unread().starts_with(encrypted_magic)) {
    throw Failure{fmt::format("{} is encrypted", path_), "read it through its server, with --source"};
  }
  if (!unread().starts_with(log_magic)) {
    throw Failure{fmt::format("{} is not a binary log", path_ == "-" ? "standard input" : path_)};
  }
  begin_ += log_magic.size();
  offset_ = log_magic.size();
  return Read::magic;
}

LogFile::Read LogFile::next(Bytes& event, Deadline deadline) {
  if (!has_started()) return read_magic(deadline);
  if (end_ - begin_ < header_bytes) {
    if (const Read read = fill(header_bytes, deadline); read != Read::event) return read;
  }
  if (unread().starts_with(log_magic)) {
    if (fill(log_magic.size() + header_bytes, deadline) == Read::idle) return Read::idle;
    if (starts_another_log(unread())) return read_magic(deadline);
  }
  const Event header = Event::parse(unread());
  if (header.size < header_bytes || header.size > end_ - begin_) {
    if (const Read read = read_rest(header, deadline); read != Read::event) return read;
  }
  event = unread().substr(0, header.size);
  begin_ += header.size;
  offset_ += header.size;
  if (header.type == EventType::format_description) {
    positions_are_offsets_ = header.end_position == offset_ && !header.has(Event::relay_flag);
  }
  return Read::event;
}

LogFile::Read LogFile::read_rest(const Event& header, Deadline deadline) {
  if (header.size < header_bytes || header.size > most_event_bytes) {
    throw Damage{fmt::format("an event has the impossible length of {} bytes", header.size)};
  }
  const bool past_end = regular_ && header.size - (end_ - begin_) + file_offset_ > file_size();
  const Read read = past_end ? Read::end : fill(header.size, deadline);
  // The header of an event that was cut short still agrees with itself.
  const bool agrees = header.end_position == static_cast<std::uint32_t>(offset_ + header.size);
  if (read == Read::end && !agrees && header.end_position != 0 &&
      (positions_are_offsets_ || offset_ == log_magic.size())) {
    throw Damage{fmt::format("an event's length of {} bytes runs past the end of the file", header.size)};
  }
  return read;
}

bool LogFile::skip_done(const Progress& progress) {
  const std::uint64_t end = progress.sealed_end();
  const std::size_t size = progress.seal().size;
  if (!regular_ || end < offset_ + size || end > file_size()) return false;
  std::string last(size, '\0');
  if (pread(descriptor_.get(), last.data(), size, static_cast<off_t>(end - size)) < 0) fail_to_read(path_);
  if (!bears_seal(last, progress)) return false;
  if (lseek(descriptor_.get(), static_cast<off_t>(end), SEEK_SET) < 0) fail_to_read(path_);
  begin_ = end_ = 0;
  offset_ = file_offset_ = end;
  return true;
}

}  // namespace rowcast::log
