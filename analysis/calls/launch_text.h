// A launch, and what the driver said of a failure, in few words. All of it is printable.
#pragma once

#include "analysis/model/objects.h"

namespace cudump {

// Null if it is unknown.
const Kernel* kernel_launched_by(const ResolvedEffect& launch, const Process& process);
// "grid 512, block 32x8"
std::string shape_text(const ResolvedEffect& launch);
// "stream#2", "the default stream"
std::string stream_text(const Value& stream, const Call& call, ObjectTracker& objects);
// A line for each that the driver's log, or the JIT's, has about a failed call.
std::vector<std::string> logged_reasons(const Call& call);

}  // namespace cudump
