// What the cases of memory_faults are made of. Every object cleans up after itself, so that only the fault is found.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "support/driver.h"

namespace cudump {

struct Case {
  std::string name;
  std::string id;
  // The argument is 1 for the faulty form and 0 for its twin, so that `size + bad` is off by one.
  std::function<void(size_t bad)> run;
};

using Cases = std::vector<Case>;

Cases range_cases();
Cases lifetime_cases();
Cases work_cases();

// For the faulty call and what follows from it: it has to succeed only in the good form. Says whether it did.
bool attempt(CUresult result, std::source_location where = std::source_location::current());

// No multiple of any alignment, so that the byte after a buffer belongs to no other.
constexpr size_t size = 1000;
constexpr unsigned words = size / 4;

// Pageable memory that is large enough for every case.
char* host();

template <class Handle, CUresult (*destroy)(Handle)>
class Owned {
 public:
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { end(); }

  operator Handle() const { return handle_; }  // NOLINT(google-explicit-constructor)

  // Both keep the value, for a case to misuse.
  void end() {
    if (alive_ && handle_) attempt(destroy(handle_));
    alive_ = false;
  }
  void abandon() { alive_ = false; }

 protected:
  Handle handle_{};

 private:
  bool alive_ = true;
};

struct Unwritten : Owned<CUdeviceptr, cuMemFree> {
  explicit Unwritten(size_t bytes = size) { check(cuMemAlloc(&handle_, bytes)); }
};

struct Buffer : Unwritten {
  explicit Buffer(size_t bytes = size) : Unwritten(bytes) { check(cuMemsetD8(handle_, 0, bytes)); }
};

struct Pitched : Owned<CUdeviceptr, cuMemFree> {
  Pitched(size_t width, size_t rows) { check(cuMemAllocPitch(&handle_, &pitch, width, rows, 4)); }
  size_t pitch = 0;
};

// Of bytes.
struct Array : Owned<CUarray, cuArrayDestroy> {
  explicit Array(size_t width, size_t rows = 0, size_t layers = 0) {
    const CUDA_ARRAY3D_DESCRIPTOR shape{width, rows, layers, CU_AD_FORMAT_UNSIGNED_INT8, 1, 0};
    check(cuArray3DCreate(&handle_, &shape));
  }
};

struct Stream : Owned<CUstream, cuStreamDestroy> {
  Stream() { check(cuStreamCreate(&handle_, CU_STREAM_DEFAULT)); }
};

struct Event : Owned<CUevent, cuEventDestroy> {
  Event() { check(cuEventCreate(&handle_, CU_EVENT_DEFAULT)); }
};

// A second one on the first device, which is current until it is left or destroyed.
struct Context : Owned<CUcontext, cuCtxDestroy> {
  Context();
  static void leave() { check(cuCtxPopCurrent(nullptr)); }
};

struct Graph : Owned<CUgraph, cuGraphDestroy> {
  Graph() { check(cuGraphCreate(&handle_, 0)); }
  Graph(CUstream stream, const std::function<void()>& captured);
};

struct Executable : Owned<CUgraphExec, cuGraphExecDestroy> {
  explicit Executable(CUgraph graph) { attempt(cuGraphInstantiateWithFlags(&handle_, graph, 0)); }
  void run(CUstream stream = nullptr) const;
};

// The kernels of kernels.h, which also has the variable `table` of `size` bytes.
struct Module : Owned<CUmodule, cuModuleUnload> {
  Module();
  CUfunction operator[](const char* name) const;
};

template <class... Parameters>
CUresult launch(CUfunction kernel, unsigned threads, CUstream stream, Parameters... parameters) {
  std::array<void*, sizeof...(Parameters)> addresses{&parameters...};
  return cuLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, 0, stream, addresses.data(), nullptr);
}

CUcontext current_context();
CUDA_MEMCPY2D upload_rows(CUdeviceptr to, size_t pitch, size_t width, size_t rows);
CUDA_MEMCPY3D upload_layers(CUdeviceptr to, size_t pitch, size_t height, std::array<size_t, 3> extent);
CUresult add_memset(CUgraph graph, const CUDA_MEMSET_NODE_PARAMS& rows);

// Memory from any allocator.
struct Memory {
  CUdeviceptr address = 0;
  size_t bytes = size;
  std::function<CUresult()> free;
  std::function<void()> clean_up = [] {};

  void end() const {
    attempt(free());
    clean_up();
  }
};

struct Allocator {
  const char* name;
  Memory (*allocate)();
};

extern const Allocator plain, pitched, managed, pinned, registered, stream_ordered, pool, mapped, ipc, global;

// The other process of the `ipc` allocator.
void export_memory();

}  // namespace cudump
