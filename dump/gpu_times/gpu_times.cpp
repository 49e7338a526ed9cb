// Tags the calls that queue work, and tells CUPTI's calls from the program's.
#include "dump/gpu_times/gpu_times.h"

#include <unwind.h>

#include "dump/attach/attach.h"
#include "dump/attach/raw_call.h"
#include "dump/gpu_times/library.h"
#include "dump/record/live_effects.h"
#include "dump/record/settings.h"
#include "trace/calls/gpu_work.h"

namespace cudump::gpu_times {
namespace {

struct Thread {
  uint32_t driver_depth = 0;
  bool is_the_programs = false;
};
constinit thread_local Thread thread __attribute__((tls_model("initial-exec")));

class WorkWatcher final : public Watcher {
 public:
  WorkWatcher() {
    const Schema& schema = *described_process().schema;
    roles_.reserve(schema.functions.size());
    for (const Function& function : schema.functions) {
      const bool of_driver = function.api == traced_apis()[0].name;
      const bool queues = of_driver && function.effect("queues");
      // By then the program has started the driver, has forked if it is going to, and has loaded its own CUPTI.
      const bool starts = queues || (of_driver && (function.effect("retains_primary") ||
                                                   function.effect("sets_context") || function.effect("creates")));
      roles_.push_back({of_driver || wrappers()[roles_.size()]->slot_entry, starts, queues});
    }
  }

  void enter(const Wrapper& wrapper, void* /*args*/, Tags& /*tags*/) noexcept override {
    const Role role = role_of(wrapper);
    if (role.starts) start_session();
    if (role.queues) expect_work();
    thread.driver_depth += role.enters_driver;
  }

  void leave(const Wrapper& wrapper, void* /*args*/, bool /*succeeded*/, Tags& tags) noexcept override {
    const Role role = role_of(wrapper);
    thread.driver_depth -= role.enters_driver;
    if (const uint64_t work = role.queues ? claim_work() : 0) tags.add(work_tag, work);
  }

 private:
  struct Role {
    bool enters_driver, starts, queues;
  };

  Role role_of(const Wrapper& wrapper) const {
    return wrapper.id < roles_.size() ? roles_[wrapper.id] : Role{wrapper.id >= first_raw_function, false, false};
  }

  std::vector<Role> roles_;
};

// The nearest return address outside this library.
uintptr_t unwind_to_caller() {
  uintptr_t caller = 0;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* found) {
        const uintptr_t address = _Unwind_GetIP(frame);
        // Under a sanitizer, the first frame is that of its wrapper around the unwinder.
        uintptr_t& last = *static_cast<uintptr_t*>(found);
        if (last == 0 && !is_own_code(reinterpret_cast<void*>(address))) return _URC_NO_REASON;
        last = address;
        return is_own_code(reinterpret_cast<void*>(address)) ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &caller);
  return caller;
}

}  // namespace

Watcher* make_watcher() { return new WorkWatcher; }

bool is_cupti_calling(const Wrapper& wrapper, void* args) noexcept {
  if (wrapper.id >= first_raw_function) return is_cupti_code(static_cast<RawCall*>(args)->return_address());
  // Unwinding is slow. On the program's threads CUPTI runs only inside driver calls, which are counted if recorded.
  if (thread.is_the_programs && thread.driver_depth == 0 && !settings().omits_calls()) return false;
  const bool is_cupti = is_cupti_code(unwind_to_caller());
  thread.is_the_programs |= !is_cupti;
  return is_cupti;
}

}  // namespace cudump::gpu_times
