#include "typeconv/values/base64.hpp"

#include <algorithm>

#include "typeconv/byte_order.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace rowcast::typeconv {
namespace {

#ifdef __x86_64__
// Encodes 24 bytes at a time by Muła and Lemire's method, and returns how many it took. Each load reads 4
// more.
__attribute__((target("avx2"))) std::size_t encode_blocks(Bytes bytes, char* out) {
  const __m256i spread =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(1, 0, 2, 1, 4, 3, 5, 4, 7, 6, 8, 7, 10, 9, 11, 10));
  // What to add to a sextet, by its class: a-z, ten digits, '+', '/', A-Z.
  constexpr char digit = '0' - 52;
  const __m256i offsets =
      _mm256_broadcastsi128_si256(_mm_setr_epi8('a' - 26, digit, digit, digit, digit, digit, digit, digit,
                                                digit, digit, digit, '+' - 62, '/' - 63, 'A', 0, 0));
  std::size_t done = 0;
  for (; bytes.size() - done >= 28; done += 24, out += 32) {
    const __m256i triples =
        _mm256_shuffle_epi8(_mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(&bytes[done + 12]),
                                                reinterpret_cast<const __m128i*>(&bytes[done])),
                            spread);
    const __m256i sextets =
        _mm256_or_si256(_mm256_mulhi_epu16(_mm256_and_si256(triples, _mm256_set1_epi32(0x0FC0FC00)),
                                           _mm256_set1_epi32(0x04000040)),
                        _mm256_mullo_epi16(_mm256_and_si256(triples, _mm256_set1_epi32(0x003F03F0)),
                                           _mm256_set1_epi32(0x01000010)));
    const __m256i capitals =
        _mm256_and_si256(_mm256_cmpgt_epi8(_mm256_set1_epi8(26), sextets), _mm256_set1_epi8(13));
    const __m256i classes = _mm256_or_si256(_mm256_subs_epu8(sextets, _mm256_set1_epi8(51)), capitals);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out),
                        _mm256_add_epi8(sextets, _mm256_shuffle_epi8(offsets, classes)));
  }
  return done;
}
#endif

}  // namespace

void append_base64(Bytes bytes, Buffer& out) {
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  char* text = extend(out, (bytes.size() + 2) / 3 * 4);
  std::size_t offset = 0;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") != 0) offset = encode_blocks(bytes, text);
#endif
  for (text += offset / 3 * 4; offset < bytes.size(); offset += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - offset);
    const std::uint64_t bits = load_big(bytes.data() + offset, count) << (8 * (3 - count));
    *text++ = alphabet[bits >> 18];
    *text++ = alphabet[(bits >> 12) & 63];
    *text++ = count > 1 ? alphabet[(bits >> 6) & 63] : '=';
    *text++ = count > 2 ? alphabet[bits & 63] : '=';
  }
}

}  // namespace rowcast::typeconv
