// The moments at which the library gets control: a library is loaded, the process starts, forks or ends.
#include <dlfcn.h>
#include <unistd.h>

#include "dump/attach.h"
#include "dump/lanes.h"
#include "dump/recording.h"
#include "dump/slow_path.h"
#include "dump/thunks.h"
#include "trace/text.h"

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
  guarded(load_live_formatters);
  guarded(load_chosen_driver);
}

// Calls may still come after this, from the destructors of other libraries.
[[gnu::destructor]] void at_exit() {
  with_lock([] {
    Recording* recording = Recording::if_started();
    if (!recording) return;
    if (const Lane* lane = this_thread.lane; lane && lane->live && !lane->writing) recording->live().flush(*lane->live);
    recording->note_exit();
  });
}

}  // namespace
}  // namespace cudump

// The start-up code of every shared library calls this profiling hook, if anything defines it: after the loader has
// bound the new libraries, and before their constructors run. So no call of the loader has to be interposed.
extern "C" [[gnu::visibility("default")]] void __gmon_start__() {
  // Before the C library has started there is no environment, and no call of the driver either.
  if (environ) cudump::attach_to_new_libraries();
}
