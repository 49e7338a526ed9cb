#pragma once

#include "api/display.h"

namespace cudump {

// The value of each JIT option, as the type that the option gives it.
void write_jit_values(ValueWriter& out, unsigned count, const CUjit_option* options, void* const* values,
                      const JitBefore& before);

}  // namespace cudump
