#pragma once

#include "trace/read/run.h"

namespace cudump {

// Members never equal bytes. So where one run has a parameter only as bytes, all of them are made to.
void keep_common_layouts(std::span<const std::unique_ptr<Run>> runs);

}  // namespace cudump
