#pragma once

#include <elfutils/libdw.h>

#include "formatters/user/layout.h"

namespace cudump {

// A layout for each parameter of a function. What cannot be told for sure is bytes, or null if even its size is
// unknown.
KernelLayouts parameter_layouts(Dwarf_Die function);

}  // namespace cudump
