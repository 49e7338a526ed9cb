// Joins the reading of values to their writing. Neither knows of the other.
#pragma once

#include "trace/format/encoder.h"
#include "trace/format/value.h"

namespace cudump {

inline void write_value(Encoder& out, const Value& value) {
  if (value.kind == Kind::signed_int) return out.signed_int(value.as_signed());
  out.scalar(value.kind, has_body(value.kind) ? value.body.size() : value.bits);
  if (has_type(value.kind)) out.plain(value.type);
  out.append(value.body);
}

}  // namespace cudump
