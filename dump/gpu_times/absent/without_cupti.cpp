// Takes the place of this folder in a build that has no CUPTI header.
#include "dump/attach/attach.h"
#include "dump/gpu_times/gpu_times.h"

namespace cudump::gpu_times {

Watcher* make_watcher() {
  warn_when_recording("no GPU times: cudump was built without the header of CUPTI 13 or later");
  return nullptr;
}

void note_libraries(const std::vector<ElfObject>& /*objects*/) {}

bool is_cupti_calling(const Wrapper& /*wrapper*/, void* /*args*/) noexcept { return false; }

}  // namespace cudump::gpu_times
