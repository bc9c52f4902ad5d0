#pragma once

#include <memory>
#include <optional>
#include <string>

#include "log/event.hpp"

struct libdeflate_decompressor;
struct ZSTD_DCtx_s;

// The compressed forms of both flavors. What comes out lasts until the next call. Everything throws Damage.
namespace rowcast::log {

// The rows or the statement of one of MariaDB's compressed events.
class Inflater {
 public:
  [[nodiscard]] Bytes inflate(Bytes compressed);

 private:
  std::shared_ptr<libdeflate_decompressor> decompressor_;
  std::string bytes_;
};

// The events inside MySQL's compressed transaction, one at a time. They have no checksums.
class PayloadReader {
 public:
  void open(Bytes body);
  [[nodiscard]] std::optional<Event> next();

 private:
  bool fill(std::size_t wanted);

  std::shared_ptr<ZSTD_DCtx_s> decompressor_;
  bool compressed_ = false;
  bool inside_frame_ = false;
  Bytes input_;
  Bytes unread_;
  std::string buffer_;
};

}  // namespace rowcast::log
