#include "dump/libraries/optional_api.h"

namespace cudump {

void enter_optional(FunctionId id, void* args) {
  const Wrapper& wrapper = *wrappers()[id];
  void* const target = take_target(routes[id]);
  if (routes[id].bypassed())
    wrapper.forward(args, target);
  else
    intercept(wrapper, args, target);
}

}  // namespace cudump
