#pragma once

#include "trace/calls/kernel.h"

namespace cudump {

// The demangled name without its "void ", or the name itself if it is not mangled.
std::string kernel_signature(const std::string& name);

// Gives each parameter a kind: from the signature, else from its PTX type (if `ptx_types` has one for each), else
// by its size.
void assign_parameter_kinds(Kernel& kernel, const std::vector<std::string>& ptx_types);

}  // namespace cudump
