#include "dump/faults/gpu_core.h"

#include <cstdlib>

#include "dump/attach/attach.h"
#include "dump/record/settings.h"
#include "dump/record/slow_path.h"
#include "trace/calls/process.h"
#include "trace/format/folder.h"

namespace cudump {

void arm_gpu_core() {
  if (!settings().gpu_core) return;
  const std::string folder = settings().folder;
  // The driver would take a percent sign for one of its own patterns.
  if (folder.empty() || folder.find('%') != std::string::npos)
    return with_lock([] { warn_when_recording("--gpu-core needs a trace whose path has no % in it"); });
  setenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "1", 1);
  setenv("CUDA_COREDUMP_FILE", fmt::format("{}/{}{}-%p", folder, gpu_core_prefix, file_label(this_host())).c_str(), 1);
  // With skip_abort, the program would see wrong results, and could exit before the dump is whole.
  setenv("CUDA_COREDUMP_GENERATION_FLAGS",
         "skip_nonrelocated_elf_images,skip_global_memory,skip_shared_memory,skip_local_memory", 1);
}

}  // namespace cudump
