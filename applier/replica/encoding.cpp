#include "replica/encoding.hpp"

#include <openssl/sha.h>

#include <array>
#include <boost/algorithm/hex.hpp>

namespace rowcast::replica {

std::string hex_literal(typeconv::Bytes bytes) {
  std::string literal = "X'";
  boost::algorithm::hex(bytes, std::back_inserter(literal));
  return literal + "'";
}

std::string digest(typeconv::Bytes bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> sum{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), sum.data());
  return fmt::format("{:02x}", fmt::join(sum, ""));
}

}  // namespace rowcast::replica
