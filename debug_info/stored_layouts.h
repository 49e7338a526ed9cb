// A kernel's layouts as a definition of the trace: see docs/trace-format.md.
#pragma once

#include "formatters/user/layout.h"

namespace cudump {

constexpr std::string_view layouts_definition = "layouts";

// The keys "types" and "parameters", and back.
void write_layouts(Encoder& out, const KernelLayouts& layouts);
Result<KernelLayouts> read_layouts(const Value& definition);

}  // namespace cudump
