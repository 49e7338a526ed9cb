// cuLaunchKernel runs through so much of the driver that nothing of the tracer is left in the processor's caches. So
// the usual launch has a short path of its own, which writes the values that its formatters would, in fixed widths.
#pragma once

#include "dump/record/wrapper.h"

namespace cudump {

// The arguments, as the generated Args hold them.
struct [[gnu::may_alias]] LaunchArguments {
  void* function;
  std::array<unsigned, 7> shape;  // grid, block and shared memory
  void* stream;
  void **parameters, **extra;
  int returned;
};

// `id` is the wrapper's, which the usual launch then need not read.
void intercept_launch_arguments(const Wrapper& wrapper, LaunchArguments& launch, void* target, FunctionId id);

template <class Frame>
void intercept_launch(const Wrapper& wrapper, Frame* args, void* target) {
  static_assert(offsetof(Frame, hStream) == offsetof(LaunchArguments, stream));
  static_assert(offsetof(Frame, extra) == offsetof(LaunchArguments, extra));
  static_assert(offsetof(Frame, returned) == offsetof(LaunchArguments, returned));
  if (routes[wrapper.id].is_overridden) [[unlikely]]
    return intercept(wrapper, args, target);
  intercept_launch_arguments(wrapper, *reinterpret_cast<LaunchArguments*>(args), target, wrapper.id);
}

}  // namespace cudump
