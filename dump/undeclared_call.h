#pragma once

#include "dump/raw_call.h"

namespace cudump {

// The arguments that come with a wrapper whose id is first_raw_function or more.
struct UndeclaredCall : RawCall {
  const uint64_t* stack_arguments;

  [[gnu::no_sanitize_address]] uintptr_t return_address() const { return stack_arguments[-1]; }
};

}  // namespace cudump
