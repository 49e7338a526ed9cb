#pragma once

#include <cstdint>

namespace cudump::hold {

// The bytes that a process can take before the machine, or its control group, runs out.
uint64_t host_room_for(int pid);

}  // namespace cudump::hold
