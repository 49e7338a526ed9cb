// How a stand-in for CUPTI learns what the simulator runs.
#pragma once

#include <cstdint>

namespace cudump::sim {

struct ObservedWork {
  int type;       // a CUgraphNodeType
  uint64_t call;  // the same for all the work of one call, and different for the thread's next
  uint64_t stream;
  const char* kernel;
  uint64_t bytes;
  bool from_host, to_host;
};

// Called inside the driver call, and free to call the driver itself. Set it before there is work.
extern "C" void (*cudump_simulator_observer)(const ObservedWork& work);

}  // namespace cudump::sim
