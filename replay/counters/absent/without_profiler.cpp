#include "replay/counters/profiler.h"

namespace cudump::replay {

Result<std::unique_ptr<Profiler>> Profiler::load(const std::vector<std::string>& /*counters*/) {
  return fail("this build has no counters: it was made without the headers of CUPTI 13");
}

}  // namespace cudump::replay
