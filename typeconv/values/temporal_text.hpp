#pragma once

#include "typeconv/values/temporal.hpp"

namespace rowcast::typeconv {

// As the servers show a value of this kind: 2024-02-29 23:59:59.50.
void append_moment(const Moment& moment, schema::TypeKind kind, int scale, Buffer& out);

struct MomentSyntax {
  schema::ServerVersion version;
  const TimeZone* zone;              // into which a time with an offset is moved
  bool allow_invalid_dates = false;  // such as 30 February
};

// Reads text as the servers do for a column of this kind; what they cannot read is zero. Only the notation of
// append_moment, or that with a T, is read without loss.
Loss parse_moment(Bytes text, schema::TypeKind kind, const MomentSyntax& syntax, Moment& moment);

}  // namespace rowcast::typeconv
