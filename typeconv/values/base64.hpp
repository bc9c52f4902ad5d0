#pragma once

#include "typeconv/bytes.hpp"

namespace rowcast::typeconv {

// Without line breaks. No library of Debian 12 does this with vector instructions.
void append_base64(Bytes bytes, Buffer& out);

}  // namespace rowcast::typeconv
