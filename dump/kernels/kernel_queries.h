// The only calls that the tracer makes of the driver by default: read-only, and once for each kernel. Hold no lock.
#pragma once

#include <optional>

#include "trace/calls/kernel.h"

namespace cudump {

// `handle` is a CUkernel or a CUfunction. Empty if the driver cannot say.
std::string query_kernel_name(const void* handle);
std::optional<std::vector<KernelParameter>> query_kernel_layout(const void* handle);

}  // namespace cudump
