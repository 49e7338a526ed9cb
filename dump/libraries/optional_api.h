// What the generated code of an optional API calls.
#pragma once

#include "dump/attach/apis.h"
#include "dump/attach/hooks.h"
#include "dump/libraries/scalars.h"
#include "formatters/by_hand.h"
#include "formatters/value_writer.h"

namespace cudump {

// Ids are given in order.
void add_wrapper(OptionalWrappers& list, const char* name, const char* family, void* entry,
                 decltype(Wrapper::forward) forward, std::span<const ArgumentFormatter> formatters,
                 CallFormatter::Code code, size_t status_offset, Hook before, Hook after);
void enter_optional(FunctionId id, void* args);

// The runtime names a kernel by the address of its host function, or by a handle. These find the driver's kernel.
namespace hooks {
void host_function_registered(const void* function, const char* name) noexcept;
// `handle_output` leads to another name for the function's kernel.
void host_function_aliased(bool succeeded, const void* handle_output, const void* function) noexcept;
}  // namespace hooks

// Both run after the call, in which the runtime has loaded the kernel.
void write_runtime_kernel(ValueWriter& out, const void* function) noexcept;
void write_runtime_parameters(ValueWriter& out, const void* function, void* const* pointers) noexcept;

}  // namespace cudump
