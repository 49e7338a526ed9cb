// Loading a captured kernel, and launching it as it was launched.
#pragma once

#include "replay/releases.h"
#include "trace/calls/capture.h"

namespace cudump::replay {

Result<CUmodule> load_module(const LoadedDriver& driver, const std::string& image, Releases& releases);
// With the function attributes that it had.
Result<CUfunction> find_kernel(const LoadedDriver& driver, CUmodule module, const Capture& capture);
// Waits for it, and gives the microseconds that it took.
Result<double> launch_kernel(const LoadedDriver& driver, CUfunction kernel, Capture::Configuration launch);

}  // namespace cudump::replay
