// --gpu-core: has the driver write a small core dump into the trace when the GPU faults.
#pragma once

namespace cudump {

struct Wrapper;

// Before the driver starts, which is when it reads its variables.
void arm_gpu_core();
// After a call that failed. The driver may return a fault while it still writes, and an exit would cut the dump short.
void await_gpu_core(const Wrapper& wrapper, const void* args) noexcept;

}  // namespace cudump
