#include "dump/data/data.h"
#include "dump/gpu_times/gpu_times.h"
#include "dump/record/settings.h"
#include "dump/record/slow_path.h"
#include "dump/record/watcher.h"
#include "dump/replayable/watcher.h"
#include "dump/stacks/stacks.h"

namespace cudump {

std::span<Watcher* const> watchers() noexcept {
  // Never destroyed: calls come from destructors at exit.
  static const auto& all = *[] {
    auto* chosen = new (std::nothrow) std::vector<Watcher*>;
    if (!settings().stacks.globs.empty()) chosen->push_back(make_stack_watcher());
    if (settings().replayable) guarded([&] { chosen->push_back(replayable::make_watcher()); });
    if (settings().reads_data()) guarded([&] { chosen->push_back(data::make_watcher()); });
    // Last, so that it is innermost.
    if (settings().gpu_times)
      with_lock([&] {
        if (Watcher* watcher = gpu_times::make_watcher()) chosen->push_back(watcher);
      });
    return chosen;
  }();
  return all;
}

}  // namespace cudump
