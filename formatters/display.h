#pragma once

#include "formatters/value_writer.h"

namespace cudump {

// How a type is written: `static void write(ValueWriter& out, const T& value)`.
// The generator derives it for every enum, struct and handle that is not marked by_hand.
template <class T>
struct Display;

template <class T>
  requires std::is_arithmetic_v<T>
struct Display<T> {
  static void write(ValueWriter& out, T value) {
    if constexpr (std::is_same_v<T, float>)
      out.float32(value);
    else if constexpr (std::is_floating_point_v<T>)
      out.float64(value);
    else if constexpr (std::is_signed_v<T>)
      out.signed_int(value);
    else
      out.unsigned_int(value);
  }
};

// The type's place in the schema.
template <class T>
inline constexpr TypeId type_id = no_type;

// For a union that nothing tells the live member of.
constexpr uint64_t no_tag = ~uint64_t{0};

template <Kind kind, class T>
struct DisplayAs {
  [[gnu::always_inline]] static void write(ValueWriter& out, const T& value) {
    out.typed(kind, type_id<T>, bits_of(value));
  }
};

}  // namespace cudump
