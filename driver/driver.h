// The calls that cudump itself makes of a driver: from the tracer, from replay and from doctor.
#pragma once

#include <cuda.h>

#include <array>
#include <string>

#include "base/result.h"

// A driver may have these where the headers of this build do not.
#if CUDA_VERSION < 12050
extern "C" {
CUresult cuKernelGetName(const char** name, CUkernel kernel);
CUresult cuFuncGetName(const char** name, CUfunction function);
CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* size);
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size);
CUresult cuCtxRecordEvent(CUcontext context, CUevent event);
}
#endif

#if CUDA_VERSION < 12080
extern "C" {
enum CUprocessState {
  CU_PROCESS_STATE_RUNNING,
  CU_PROCESS_STATE_LOCKED,
  CU_PROCESS_STATE_CHECKPOINTED,
  CU_PROCESS_STATE_FAILED
};
struct alignas(8) CUcheckpointLockArgs {
  unsigned timeoutMs;
  std::array<unsigned, 15> reserved;
};
CUresult cuCheckpointProcessGetState(int pid, CUprocessState* state);
CUresult cuCheckpointProcessLock(int pid, CUcheckpointLockArgs* arguments);
CUresult cuCheckpointProcessCheckpoint(int pid, void* arguments);
CUresult cuCheckpointProcessRestore(int pid, void* arguments);
CUresult cuCheckpointProcessUnlock(int pid, void* arguments);
}
#endif

// CUDUMP_ASK gives the driver's result, and CUDUMP_CALL an error that names the function. Both check the arguments
// against the header, whose macros may turn the name into that of its current version.
#define CUDUMP_SYMBOL(function) #function
#define CUDUMP_ASK(driver, function, ...) (driver).ask<decltype(function)>(CUDUMP_SYMBOL(function), __VA_ARGS__)
#define CUDUMP_CALL(driver, function, ...) (driver).call<decltype(function)>(CUDUMP_SYMBOL(function), __VA_ARGS__)

namespace cudump {

class Driver {
 public:
  static constexpr CUresult lacks_function = CUDA_ERROR_NOT_SUPPORTED;

  template <class Function, class... Arguments>
  CUresult ask(const char* name, Arguments... arguments) const {
    auto* const function = reinterpret_cast<Function*>(enter(name));
    const CUresult result = function ? function(arguments...) : lacks_function;
    leave();
    return result;
  }

  template <class Function, class... Arguments>
  Result<> call(const char* name, Arguments... arguments) const {
    const CUresult result = ask<Function>(name, arguments...);
    if (result == CUDA_SUCCESS) return {};
    return has(name) ? fail("{} gives {}", name, name_of(result)) : fail("the driver lacks {}", name);
  }

  virtual void* find(const char* name) const = 0;
  bool has(const char* name) const { return find(name) != nullptr; }

  // Waits for the current context.
  CUresult synchronise() const { return ask<CUresult()>("cuCtxSynchronize"); }
  Result<> finish_work() const { return call<CUresult()>("cuCtxSynchronize"); }

  std::string name_of(CUresult result) const {
    const char* name = nullptr;
    CUDUMP_ASK(*this, cuGetErrorName, result, &name);
    return name ? name : fmt::format("error {}", static_cast<int>(result));
  }

 protected:
  ~Driver() = default;

 private:
  // Around each call.
  virtual void* enter(const char* name) const { return find(name); }
  virtual void leave() const {}
};

// While it lives, this thread's calls do not spoil a capture into a graph.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(const Driver& driver) : driver_(driver), is_relaxed_(exchange()) {}
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() {
    if (is_relaxed_) exchange();
  }

 private:
  bool exchange() { return CUDUMP_ASK(driver_, cuThreadExchangeStreamCaptureMode, &mode_) == CUDA_SUCCESS; }

  const Driver& driver_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  bool is_relaxed_;
};

}  // namespace cudump
