#include "log/inflate.hpp"

#include <libdeflate.h>
#include <zstd.h>

#include <algorithm>

#include "typeconv/byte_order.hpp"

namespace rowcast::log {
namespace {

constexpr std::size_t most_deflate_ratio = 1032;
constexpr std::size_t payload_buffer_bytes = std::size_t{128} << 10;

// One huge event must not keep its memory for the rest of the run.
void release_if_large(std::string& buffer) {
  if (buffer.capacity() > std::size_t{4} << 20) std::string{}.swap(buffer);
}

}  // namespace

// compressed := 0x80+n size:n(big-endian) zlib
Bytes Inflater::inflate(Bytes compressed) {
  Cursor cursor{compressed};
  const std::size_t size_bytes = cursor.byte() - 0x80U;
  if (size_bytes < 1 || size_bytes > 4) throw Damage{"a compressed event has an unknown header"};
  const std::size_t size = typeconv::load_big(cursor.take(size_bytes).data(), size_bytes);
  if (size > std::min(most_event_bytes, compressed.size() * most_deflate_ratio)) {
    throw Damage{"a compressed event has an impossible length"};
  }
  if (!decompressor_) decompressor_.reset(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor_) throw std::bad_alloc{};
  release_if_large(bytes_);
  bytes_.resize(size);
  if (libdeflate_zlib_decompress(decompressor_.get(), cursor.rest().data(), cursor.rest().size(),
                                 bytes_.data(), size, nullptr) != LIBDEFLATE_SUCCESS) {
    throw Damage{"a compressed event cannot be inflated"};
  }
  return bytes_;
}

// body := (field size value)* 0 payload     all packed integers
void PayloadReader::open(Bytes body) {
  constexpr std::uint64_t compression_field = 2;
  constexpr std::uint64_t zstd = 0;
  constexpr std::uint64_t none = 255;

  Cursor cursor{body};
  std::uint64_t compression = none;
  while (const std::uint64_t field = cursor.packed()) {
    Cursor value{cursor.take(cursor.packed())};
    if (field == compression_field) compression = value.packed();
  }
  if (compression != zstd && compression != none)
    throw Damage{"a transaction has an unknown kind of compression"};
  compressed_ = compression == zstd;
  inside_frame_ = false;
  input_ = compressed_ ? cursor.rest() : Bytes{};
  unread_ = compressed_ ? Bytes{} : cursor.rest();
  if (!compressed_) return;
  if (!decompressor_) decompressor_.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!decompressor_) throw std::bad_alloc{};
  ZSTD_DCtx_reset(decompressor_.get(), ZSTD_reset_session_only);
  release_if_large(buffer_);
}

bool PayloadReader::fill(std::size_t wanted) {
  while (unread_.size() < wanted) {
    if (input_.empty() && !inside_frame_) return false;
    const std::size_t held = unread_.size();
    if (held != 0) std::memmove(buffer_.data(), unread_.data(), held);
    // The buffer doubles as bytes come out, so a false length allocates nothing.
    if (held == buffer_.size()) buffer_.resize(std::max(payload_buffer_bytes, std::min(wanted, 2 * held)));
    ZSTD_inBuffer input{input_.data(), input_.size(), 0};
    ZSTD_outBuffer output{buffer_.data(), buffer_.size(), held};
    const std::size_t result = ZSTD_decompressStream(decompressor_.get(), &output, &input);
    if (ZSTD_isError(result) != 0) {
      throw Damage{fmt::format("a compressed transaction cannot be inflated: {}", ZSTD_getErrorName(result))};
    }
    input_.remove_prefix(input.pos);
    unread_ = {buffer_.data(), output.pos};
    inside_frame_ = result != 0;
    if (input.pos == 0 && output.pos == held) return false;
  }
  return true;
}

std::optional<Event> PayloadReader::next() {
  if (!fill(header_bytes) && unread_.empty()) return std::nullopt;
  const std::size_t size = Event::parse(unread_).size;
  if (size < header_bytes || size > most_event_bytes)
    throw Damage{"an event in a compressed transaction has an impossible length"};
  if (!fill(size)) {
    throw Damage{"an event runs past the end of its compressed transaction"};
  }
  const Event event = Event::parse(unread_.substr(0, size));
  unread_.remove_prefix(size);
  return event;
}

}  // namespace rowcast::log
