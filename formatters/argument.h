// Joins a function's argument formatters into its CallFormatter. Only generated code includes this.
#pragma once

#include <utility>

#include "formatters/call_formatter.h"
#include "formatters/overrides.h"

namespace cudump {

// Generated: `before`, and `after` if the argument has more to show then.
template <Fn fn, int index>
struct Argument;

template <Fn fn>
void write_result(ValueWriter& out, const Args<fn>& args);

template <Fn fn, int index>
void write_after(ValueWriter& out, const Args<fn>& args) {
  if constexpr (requires { &Override<fn, index>::write; }) {
    out.index(index);
    Override<fn, index>::write(out, args);
  } else if constexpr (requires { &Argument<fn, index>::after; }) {
    Argument<fn, index>::after(out, args);
  }
}

template <Fn fn, int... index>
constexpr CallFormatter make_formatter(std::integer_sequence<int, index...>) {
  return {[]([[maybe_unused]] ValueWriter& out, [[maybe_unused]] void* args) {
            (Argument<fn, index>::before(out, *static_cast<Args<fn>*>(args)), ...);
          },
          [](ValueWriter& out, const void* erased) {
            const auto& args = *static_cast<const Args<fn>*>(erased);
            write_result<fn>(out, args);
            (write_after<fn, index>(out, args), ...);
          }};
}

template <Fn fn>
constexpr CallFormatter make_formatter() {
  return make_formatter<fn>(std::make_integer_sequence<int, Args<fn>::argument_count>());
}

}  // namespace cudump
