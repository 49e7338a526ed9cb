// The simulator's state, and what its topics offer each other. One lock guards all of it.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>

#include "sim/api.h"
#include "sim/host_kernel.h"
#include "sim/kernels/image.h"
#include "sim/registry.h"

namespace cudump::sim {

constexpr int device_count = 2;
constexpr int max_threads_per_block = 1024;
constexpr int default_shared_memory = 48 * 1024;
constexpr int max_shared_memory = 227 * 1024;
constexpr size_t max_parameter_bytes = 32764;
constexpr size_t page_size = 4096;

struct StoredValue {
  void* value;
  void (*destructor)(CUcontext context, void* key, void* value);
};

struct Context {
  CUdevice device = 0;
  unsigned flags = 0;
  unsigned long long id = 0;
  CUstream legacy_stream = nullptr;
  CUstream per_thread_stream = nullptr;
  std::set<CUcontext> peers;
  std::map<void*, StoredValue> storage;
};

struct Device {
  CUcontext primary = nullptr;
  unsigned primary_flags = 0;
  int primary_users = 0;
  size_t used_memory = 0;
  CUmemoryPool default_pool = nullptr;
  CUmemoryPool pool = nullptr;
};

// A range of addresses that the device can reach.
struct Region {
  enum class Kind { device, managed, pooled, global, pinned, registered, imported, mapped };
  Kind kind = Kind::device;
  size_t size = 0;
  CUcontext context = nullptr;
  CUdevice device = 0;
  unsigned flags = 0;
  CUmemoryPool pool = nullptr;
  CUmemGenericAllocationHandle backing = 0;  // Of a mapped region.
  CUmemAccess_flags access = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  int shared_file = -1;  // Once it has an IPC handle.
  unsigned long long id = 0;
  CUdeviceptr base = 0;

  bool on_host() const { return kind == Kind::pinned || kind == Kind::registered; }
};

struct PhysicalMemory {
  int file = -1;
  size_t size = 0;
  CUmemAllocationProp properties{};
  int mappings = 0;
  bool released = false;
};

struct Pool {
  CUdevice device = 0;
  std::map<CUmemPool_attribute, cuuint64_t> attributes;
};

struct Array {
  CUDA_ARRAY3D_DESCRIPTOR descriptor{};
  size_t row_bytes = 0;
  size_t rows = 0;
  CUdeviceptr data = 0;
  CUcontext context = nullptr;
};

struct HostWork {
  HostKernel* kernel;
  HostLaunch launch;
  std::vector<std::string> parameters;
};

// What a stream runs, or a graph node holds. `type` says which member counts.
struct Work {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  CUDA_MEMCPY3D copy{};
  CUDA_MEMSET_NODE_PARAMS fill{};
  CUDA_HOST_NODE_PARAMS host{};
  CUfunction kernel = nullptr;
  std::shared_ptr<const HostWork> on_host;  // If a test has implemented the kernel.
};

// A place in a graph that is being captured.
struct CapturePoint {
  CUgraph graph = nullptr;
  std::vector<CUgraphNode> after;
};

struct Stream {
  CUcontext context = nullptr;
  unsigned flags = 0;
  int priority = 0;
  unsigned long long id = 0;
  size_t polls_left = 0;
  CapturePoint capture;
};

struct Event {
  CUcontext context = nullptr;
  unsigned flags = 0;
  size_t polls_left = 0;
  double recorded_ms = -1;
  CapturePoint capture;
};

struct Node {
  CUgraph graph = nullptr;
  Work work;
  std::vector<CUgraphNode> dependencies;
};

struct Graph {
  std::vector<CUgraphNode> nodes;
  CUstream capturing_stream = nullptr;
  bool capture_failed = false;
};

// A node as an executable graph holds it. It follows those that it depends on.
struct Step {
  CUgraphNode node = nullptr;
  Work work;
};

struct Function {
  ImageKernel code;
  CUmodule module = nullptr;
  CUkernel kernel = nullptr;  // If it came from a library.
  std::map<CUfunction_attribute, int> attributes;
  std::array<unsigned, 3> block_shape{};  // For cuLaunch and cuLaunchGrid.
};

struct Module {
  CUcontext context = nullptr;  // None for a library's.
  std::vector<CUfunction> functions;
  std::map<std::string, CUdeviceptr> globals;
  std::string ptx;  // Kept only for host kernels.
};

struct Link {
  std::string ptx;
  std::string binary;
  std::vector<CUjit_option> options;
  void** values = nullptr;
};

// A launch that does not end, as CUDUMP_SIM_STALL asks. No work runs behind it.
struct Stall {
  std::string kernel;
  size_t launches_left = 0;
  CUresult error = CUDA_SUCCESS;  // With none, whoever waits for the device hangs.
  bool has_come = false;
};

struct Driver {
  bool has_parameter_info = true;
  size_t not_ready_polls = 0;
  size_t device_memory = 0;
  bool has_virtual_memory = true;
  void* host_kernels = nullptr;
  Stall stall = {};
  unsigned long long last_id = 0;

  std::array<Device, device_count> devices;
  std::map<CUdeviceptr, Region> regions;
  std::map<CUdeviceptr, size_t> reservations;
  Registry<CUcontext, Context> contexts;
  Registry<CUmemGenericAllocationHandle, PhysicalMemory> physical;
  Registry<CUmemoryPool, Pool> pools;
  Registry<CUarray, Array> arrays;
  Registry<CUstream, Stream> streams;
  Registry<CUevent, Event> events;
  Registry<CUgraph, Graph> graphs;
  Registry<CUgraphNode, Node> nodes;
  Registry<CUgraphExec, std::vector<Step>> executables;
  Registry<CUmodule, Module> modules;
  Registry<CUlibrary, CUmodule> libraries;
  Registry<CUfunction, Function> functions;
  Registry<CUkernel, CUfunction> kernels;
  Registry<CUlinkState, Link> links;
};

using Lock = std::unique_lock<std::mutex>;

bool initialised();
Lock lock_driver();
Driver& driver();
// How often this thread has taken the lock anew, which is once in a call that queues work.
uint64_t& calls_of_thread();

// Opens a function: fails before cuInit, else holds `lock` until it returns.
#define SIM_ENTER()                            \
  SIM_REQUIRE(initialised(), NOT_INITIALIZED); \
  Lock lock = lock_driver()

#define SIM_ENTER_CONTEXT() \
  SIM_ENTER();              \
  SIM_TRY(check_current_context())

// Declares `name`, the object behind a handle, or fails.
#define SIM_FIND(name, lookup, error) \
  auto* const name = (lookup);        \
  SIM_REQUIRE(name, error)

template <class Out, class Value>
CUresult put(Out* out, Value value) {
  SIM_REQUIRE(out, INVALID_VALUE);
  *out = static_cast<Out>(value);
  return CUDA_SUCCESS;
}

template <class Out, class Value>
void put_optional(Out* out, Value value) {
  if (out) *out = static_cast<Out>(value);
}

inline bool is_device(CUdevice device) { return device >= 0 && device < device_count; }
inline size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }
inline CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }
inline char* bytes_at(CUdeviceptr address) { return reinterpret_cast<char*>(address); }

// All that follows needs the lock.

CUcontext current_context();
CUresult check_current_context();
CUdevice current_device();
// A context's handle, where NULL means the current one.
Context* find_context(CUcontext context);
CUcontext primary_context(CUdevice device);

// Allocates `region.size` bytes.
CUresult allocate(CUdeviceptr* address, Region region);
// A region of the current context.
Region region_here(Region::Kind kind, size_t size, unsigned flags = 0);
void add_region(CUdeviceptr base, Region region);
void release_region(CUdeviceptr base);
Region* region_at(CUdeviceptr address);
Region* region_starting_at(CUdeviceptr address, Region::Kind kind);
bool overlaps_region(CUdeviceptr address, size_t size);
// Whether the range lies in one allocation, or in adjacent mappings, and allows the access.
bool can_access(CUdeviceptr address, size_t size, CUmemAccess_flags access);
CUresult charge_device(CUdevice device, size_t size);

CUresult check_copy(const CUDA_MEMCPY3D& copy);
CUresult run_copy(const CUDA_MEMCPY3D& copy);
CUresult check_fill(const CUDA_MEMSET_NODE_PARAMS& fill);
CUresult run_fill(const CUDA_MEMSET_NODE_PARAMS& fill);

// Also finds the current context's default streams.
Stream* find_stream(CUstream stream);
CUstream add_stream(CUcontext context, unsigned flags, int priority);
// Waiting is an error that spoils a capture.
CUresult wait_for(Stream& stream);
// Runs the work, or captures it. A host function runs with the lock released, so look handles up again afterwards.
CUresult submit(Lock& lock, CUstream stream, const Work& work);
CUresult check_work(const Work& work);
CUgraphNode add_node(CUgraph graph, const Work& work, std::vector<CUgraphNode> dependencies);
CUresult answer_poll(size_t& polls_left);

// False if CUDUMP_SIM_STALL is malformed. Needs no lock.
bool read_stall(Stall& stall);
// False if the work is not to run.
bool passes_stall(const Work& work);
// For a call that waits for the device. It may never return, with the lock released.
CUresult wait_for_device(Lock& lock);
// Gives the listeners of the driver's log the reason for an error.
CUresult refuse(CUresult error, const std::string& reason);

void unload_module(CUmodule module);
// Takes a CUkernel too, as launches do.
Function* find_launchable(CUfunction function);
int function_attribute(const Function& function, CUfunction_attribute attribute);

struct Launch {
  CUfunction function;
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
  void** parameters;
  void** extra;
  std::array<unsigned, 3> cluster{};
};
CUresult check_launch(const Launch& launch);

// Needs no lock. False if CUDUMP_SIM_KERNELS names a library that does not load.
bool open_host_kernels(void*& library);
// The tracer's own kernel.
void scan(const HostLaunch& launch);
// For a launch that has been checked. Null if its kernel is not implemented.
std::shared_ptr<const HostWork> host_work(const Launch& launch);
CUresult run_on_host(const Work& work);

// The parallel option and value lists of a JIT call.
struct JitOptions {
  unsigned count = 0;
  const CUjit_option* options = nullptr;
  void** values = nullptr;

  bool valid() const { return count == 0 || (options && values); }
  // Fills the logs and the other outputs, and gives the result of compiling the image.
  CUresult report(const Image& image) const;
};
CUresult read_file(const char* path, std::string& contents);

}  // namespace cudump::sim
