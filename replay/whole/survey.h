// What is learnt of a script before anything runs.
#pragma once

#include "replay/memory/allocations.h"
#include "replay/whole/script.h"

namespace cudump::replay {

struct Survey {
  std::vector<std::string> obstacles;  // to a replay, each kind once
  SpanSet device_memory, pageable_memory;
  std::map<std::string, FileBytes, std::less<>> images;  // by their hashes; each ends as the driver expects
  std::unordered_map<uint32_t, uint64_t> last_calls;     // by thread
  std::optional<uint64_t> fault;                         // the result by which the program learnt of one
  bool has_peers = false, has_scans = false;
  uint64_t calls = 0;

  static Survey of(const Script& script);
};

// "call 12, cuLaunchKernel of scale"
std::string name_of_call(const Call& call, const Kernel* kernel);

}  // namespace cudump::replay
