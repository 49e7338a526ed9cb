// Formatters for single arguments. They win over the argument's type and its annotation.
#pragma once

#include "api/functions.h"
#include "formatters/by_hand.h"

namespace cudump {

// Specialise it with `static void write(ValueWriter& out, const Args<fn>& args)`, which runs after the call and
// writes one value. An index that the function lacks does not compile.
template <Fn fn, int index>
  requires(index >= 0 && index < Args<fn>::argument_count)
struct Override {};

// The parameter is a char*, but it holds eight raw bytes.
template <>
struct Override<Fn::cuDeviceGetLuid, 0> {
  static void write(ValueWriter& out, const Args<Fn::cuDeviceGetLuid>& args) {
    constexpr size_t size = 8;
    if (out.can_read(args.luid, size, {.output = true, .annotated = true}))
      out.blob(Kind::luid, args.luid, size);
    else
      out.unread(args.luid);
  }
};

}  // namespace cudump
