// Loading a captured kernel, and launching it as it was launched.
#pragma once

#include "replay/driver.h"
#include "trace/capture.h"

namespace cudump::replay {

Result<CUmodule> load_module(const Driver& driver, const std::string& image, Releases& releases);
// With the function attributes that it had.
Result<CUfunction> find_kernel(const Driver& driver, CUmodule module, const Capture& capture);
// Waits for it, and gives the microseconds that it took.
Result<double> launch_kernel(const Driver& driver, CUfunction kernel, Capture::Configuration launch);

}  // namespace cudump::replay
