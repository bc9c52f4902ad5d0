#pragma once

#include <string>
#include <vector>

#include "log/stream.hpp"

namespace rowcast::log {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_{number} {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();
  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

// Whether the descriptor has something to read by the deadline. It may give up early.
bool wait_to_read(int descriptor, Deadline deadline);

// Cuts a file or a pipe into events, through one small buffer that grows only for a larger event.
class LogFile {
 public:
  enum class Read : std::uint8_t {
    event,
    magic,  // a log starts: once in a file, and again wherever logs were joined with cat
    idle,
    end,  // for now; a file may grow
  };

  explicit LogFile(const std::string& path);  // "-" is standard input. Throws Failure

  Read next(Bytes& event, Deadline deadline);  // throws Damage and Failure
  // Goes on after the last transaction that is done, if this file has it. It must be between events.
  bool skip_done(const Progress& progress);

  [[nodiscard]] std::uint64_t offset() const { return offset_; }  // of the next event
  [[nodiscard]] bool has_started() const { return offset_ != 0; }
  [[nodiscard]] bool has_unread_bytes() const { return begin_ != end_; }
  [[nodiscard]] bool is_regular() const { return regular_; }
  // Whether its path no longer leads to it, or it is shorter than what was read.
  [[nodiscard]] bool is_gone() const;

 private:
  // Returns `event` once that many bytes are unread.
  Read fill(std::size_t wanted, Deadline deadline);
  [[nodiscard]] Bytes unread() const { return {buffer_.get() + begin_, end_ - begin_}; }
  [[nodiscard]] std::uint64_t file_size() const;
  Read read_magic(Deadline deadline);
  Read read_rest(const Event& header, Deadline deadline);

  std::string path_;
  Descriptor descriptor_;
  bool regular_ = false;
  std::unique_ptr<char[]> buffer_;
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::uint64_t offset_ = 0;
  std::uint64_t file_offset_ = 0;  // of the buffer's end
  bool positions_are_offsets_ = false;
};

}  // namespace rowcast::log
