#include "hold/checkpoints.h"

namespace cudump::hold {

Result<Checkpoints> Checkpoints::open(const std::string& library) {
  const auto driver = LoadedDriver::load(library);
  CUDUMP_TRY(driver);
  if (!driver->has("cuCheckpointProcessLock"))
    return fail("this driver is too old to hold a process: that takes version 570, of CUDA 12.8");
  CUDUMP_TRY(CUDUMP_CALL(*driver, cuInit, 0));
  return Checkpoints(*driver);
}

Result<CUprocessState> Checkpoints::state_of(int pid) const {
  CUprocessState state = CU_PROCESS_STATE_RUNNING;
  const CUresult result = CUDUMP_ASK(driver_, cuCheckpointProcessGetState, pid, &state);
  if (result == CUDA_ERROR_NOT_SUPPORTED)
    return fail("this driver cannot hold process {}: it gives {}", pid, driver_.name_of(result));
  if (result != CUDA_SUCCESS)
    return fail("process {} does not seem to use CUDA: the driver gives {}", pid, driver_.name_of(result));
  if (state == CU_PROCESS_STATE_FAILED) return fail("the driver has lost the state of process {} for good", pid);
  return state;
}

Result<> Checkpoints::lock(int pid, unsigned seconds) const {
  CUcheckpointLockArgs arguments{};
  arguments.timeoutMs = 1000 * seconds;
  const CUresult result = CUDUMP_ASK(driver_, cuCheckpointProcessLock, pid, &arguments);
  if (result == CUDA_ERROR_NOT_READY || result == CUDA_ERROR_TIMEOUT)
    return fail("the GPU work of process {} has not ended within the --timeout of {} s", pid, seconds);
  return result == CUDA_SUCCESS ? Result<>()
                                : fail("the driver cannot lock process {}: {}", pid, driver_.name_of(result));
}

Result<> Checkpoints::give_memory_back(int pid) const {
  const CUresult result = CUDUMP_ASK(driver_, cuCheckpointProcessCheckpoint, pid, nullptr);
  if (result == CUDA_SUCCESS) return {};
  const char* const hint = result == CUDA_ERROR_OUT_OF_MEMORY
                               ? "the host has too little memory"
                               : "it cannot save managed memory, or memory that processes share";
  return fail("the driver cannot save the memory of process {}: {} ({})", pid, driver_.name_of(result), hint);
}

Result<> Checkpoints::restore(int pid) const {
  const Result<CUprocessState> state = state_of(pid);
  CUDUMP_TRY(state);
  if (*state != CU_PROCESS_STATE_CHECKPOINTED) return {};
  const CUresult result = CUDUMP_ASK(driver_, cuCheckpointProcessRestore, pid, nullptr);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return fail("the GPU has too little free memory for process {}", pid);
  return result == CUDA_SUCCESS ? Result<>()
                                : fail("the driver cannot restore process {}: {}", pid, driver_.name_of(result));
}

Result<> Checkpoints::unlock(int pid) const {
  const Result<CUprocessState> state = state_of(pid);
  CUDUMP_TRY(state);
  return *state == CU_PROCESS_STATE_RUNNING ? Result<>()
                                            : CUDUMP_CALL(driver_, cuCheckpointProcessUnlock, pid, nullptr);
}

}  // namespace cudump::hold
