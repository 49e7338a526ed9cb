// Adds the overrides to a function's formatters. Only generated code includes this.
#pragma once

#include "formatters/call_formatter.h"
#include "formatters/overrides.h"

namespace cudump {

template <Fn fn, int index>
concept is_overridden = requires { &Override<fn, index>::write; };

template <Fn fn, int index>
void write_override(ValueWriter& out, void* args, size_t wanted) {
  if constexpr (is_overridden<fn, index>) {
    if (wanted != index) return;
    out.index(index);
    Override<fn, index>::write(out, *static_cast<const Args<fn>*>(args));
  }
}

template <Fn fn, int... index>
consteval CallFormatter with_overrides(CallFormatter formatter) {
  if constexpr ((is_overridden<fn, index> || ...)) {
    formatter.overridden = ((uint64_t{is_overridden<fn, index>} << index) | ...);
    formatter.override = [](ValueWriter& out, void* args, size_t wanted) {
      (write_override<fn, index>(out, args, wanted), ...);
    };
  }
  return formatter;
}

}  // namespace cudump
