// The moments at which the library gets control: the process starts, forks or ends.
#include <dlfcn.h>

#include "base/text.h"
#include "dump/attach/attach.h"
#include "dump/attach/thunks.h"
#include "dump/faults/breadcrumbs.h"
#include "dump/faults/gpu_core.h"
#include "dump/nvtx/nvtx.h"
#include "dump/record/lanes.h"
#include "dump/record/recording.h"
#include "dump/record/slow_path.h"
#include "dump/scans/scanner.h"

namespace cudump {
namespace {

void start_again_in_child() {
  // The lock's owner is a thread of the parent.
  new (&state_lock()) std::recursive_mutex;
  guarded([] {
    forget_lanes();
    KernelRegistry::forget();
    forget_thunk_definitions();
    Recording::forget();
  });
}

void load_chosen_driver() {
  const std::string& path = settings().driver_to_load;
  // The loader then finds it by its SONAME when the program asks for a driver.
  if (!path.empty() && !dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL))
    print_to_stderr(fmt::format("cudump: warning: cannot load the chosen driver: {}\n", printable(dlerror())));
}

[[gnu::constructor]] void at_start() {
  attach_to_new_libraries();
  pthread_atfork([] { state_lock().lock(); }, [] { state_lock().unlock(); }, start_again_in_child);
  guarded(claim_start_up_hook);
  guarded(offer_to_nvtx);
  guarded(load_live_formatters);
  guarded(arm_gpu_core);
  guarded(load_chosen_driver);
}

// Calls may still come after this, from the destructors of other libraries.
[[gnu::destructor]] void at_exit() {
  guarded(warn_of_untraced_drivers);
  guarded(scans::store_last_scans);
  with_lock([] {
    Recording* recording = Recording::if_started();
    if (!recording) return;
    if (const Lane* lane = this_thread.lane; lane && lane->live && !lane->writing) recording->live().flush(*lane->live);
    store_breadcrumbs();
    recording->note_exit();
  });
}

}  // namespace
}  // namespace cudump
