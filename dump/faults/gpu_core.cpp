#include "dump/faults/gpu_core.h"

#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "base/numbers.h"
#include "base/text.h"
#include "dump/attach/attach.h"
#include "dump/record/live_effects.h"
#include "dump/record/settings.h"
#include "dump/record/slow_path.h"
#include "dump/record/wrapper.h"
#include "trace/calls/process.h"
#include "trace/format/folder.h"

namespace cudump {

namespace {

using namespace std::chrono_literals;

// The driver reads the state of a full GPU for some 10 s before it makes the file. A dump that it gives up just stops.
constexpr std::chrono::seconds longest_start = 30s, longest_pause = 5s;

bool is_sticky(const Wrapper& wrapper, const void* args) {
  const Schema& schema = *described_process().schema;
  if (wrapper.status_offset == no_status || wrapper.id >= schema.functions.size()) return false;
  const Type* const type = schema.type(schema.functions[wrapper.id].result.type);
  const std::string result = std::to_string(load<uint32_t>(static_cast<const char*>(args) + wrapper.status_offset));
  return type && std::ranges::any_of(type->effects, [&](const Effect& effect) {
           const std::string_view condition = effect.operand("when");
           return effect.verb == "sticks" && lists(condition.substr(condition.find(':') + 1), '|', result);
         });
}

}  // namespace

// Nothing tells that a dump is whole, but the driver then aborts the process.
void await_gpu_core(const Wrapper& wrapper, const void* args) noexcept {
  static constinit std::atomic<bool> has_waited = false;
  if (!settings().gpu_core || has_waited) return;
  guarded([&] {
    if (!is_sticky(wrapper, args)) return;
    const std::filesystem::path file = settings().folder / gpu_core_file(this_host(), getpid());
    std::error_code ignored;
    uintmax_t size = 0;
    for (std::chrono::seconds silence{0};
         silence < (std::filesystem::exists(file, ignored) ? longest_pause : longest_start);) {
      std::this_thread::sleep_for(1s);
      const uintmax_t size_now = std::filesystem::file_size(file, ignored);
      silence = size_now == size ? silence + 1s : 0s;
      size = size_now;
    }
    has_waited = true;
  });
}

void arm_gpu_core() {
  if (!settings().gpu_core) return;
  const std::string folder = settings().folder;
  // The driver would take a percent sign for one of its own patterns.
  if (folder.empty() || folder.find('%') != std::string::npos)
    return with_lock([] { warn_when_recording("--gpu-core needs a trace whose path has no % in it"); });
  setenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "1", 1);
  setenv("CUDA_COREDUMP_FILE", fmt::format("{}/{}{}-%p", folder, gpu_core_prefix, file_label(this_host())).c_str(), 1);
  // With skip_abort, the program would see wrong results, and could exit before the dump is whole.
  // The driver may give up a dump while it writes memory, so all kinds of that are skipped.
  setenv("CUDA_COREDUMP_GENERATION_FLAGS",
         "skip_nonrelocated_elf_images,skip_global_memory,skip_shared_memory,skip_local_memory,skip_constbank_memory",
         1);
}

}  // namespace cudump
