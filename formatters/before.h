// What is kept of an argument from before the call. These are members of the generated Args.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cudump {

struct Nothing {};

template <class T>
struct Before {
  std::remove_const_t<T> value{};
  bool known = false;
};

class ValueWriter;

// The JIT options that the driver overwrites. See jit_options.h.
struct JitBefore {
  struct Log {
    uint32_t size = 0;
    uint64_t start = 0;  // the buffer's first bytes
  };
  Log info, error;
  uint32_t threads_per_block = 0;

  void keep(ValueWriter& out, unsigned count, const void* options, void* const* values);
};

}  // namespace cudump
