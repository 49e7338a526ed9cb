// The runtime names a kernel by the address of its host function, or by a handle. These find the driver's kernel.
#pragma once

#include "formatters/value_writer.h"

namespace cudump {

namespace hooks {
void host_function_registered(const void* function, const char* name) noexcept;
// `handle_output` leads to another name for the function's kernel.
void host_function_aliased(bool succeeded, const void* handle_output, const void* function) noexcept;
}  // namespace hooks

// Both run after the call, in which the runtime has loaded the kernel.
void write_runtime_kernel(ValueWriter& out, const void* function) noexcept;
void write_runtime_parameters(ValueWriter& out, const void* function, void* const* pointers) noexcept;

}  // namespace cudump
