#pragma once

#include "api/display.h"
#include "formatters/catalogue.h"

namespace cudump {

// Null if the layout of its parameters is not to be had. `accepted`: the driver has just taken the handle.
const KnownKernel* kernel_with_layout(const void* handle, bool accepted);

void write_kernel(ValueWriter& out, TypeId type, const void* handle);

template <class Handle>
struct DisplayKernel {
  static void write(ValueWriter& out, Handle handle) { write_kernel(out, type_id<Handle>, handle); }
};
template <>
struct Display<CUfunction> : DisplayKernel<CUfunction> {};
template <>
struct Display<CUkernel> : DisplayKernel<CUkernel> {};

// `pointers` has one for each parameter of the kernel. A launch that succeeds has read them all.
void write_launch_parameters(ValueWriter& out, const void* kernel, void* const* pointers);
// The same in a graph node, which names a function or else a kernel, and whose pointers may be the driver's.
void write_node_parameters(ValueWriter& out, const void* function, const void* kernel, void* const* pointers);
// Keys and values up to a key of 0, among them all parameters in one buffer.
void write_extra(ValueWriter& out, const void* function, const void* kernel, void* const* extra);
// The kernel, and a note of the parameters that cuParamSet* have stored for it.
void write_staged_launch(ValueWriter& out, CUfunction function);

}  // namespace cudump
