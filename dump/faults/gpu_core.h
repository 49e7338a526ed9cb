// --gpu-core: has the driver write a small core dump into the trace when the GPU faults.
#pragma once

namespace cudump {

// Before the driver starts, which is when it reads its variables.
void arm_gpu_core();

}  // namespace cudump
