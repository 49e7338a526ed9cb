#include "dump/libraries/optional_api.h"

namespace cudump {

constinit thread_local void* target_of_copy = nullptr;

void enter_optional(FunctionId id, void* args) {
  const Wrapper& wrapper = *wrappers()[id];
  void* const target = target_of_copy ? std::exchange(target_of_copy, nullptr) : routes[id].target;
  if (routes[id].bypassed())
    wrapper.forward(args, target);
  else
    intercept(wrapper, args, target);
}

}  // namespace cudump
