// One piece of memory from each allocator. Stream-ordered ones use the legacy stream, which orders them with all else.
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <memory>

#include "cases.h"

namespace cudump {
namespace {

constexpr CUmemLocation first_device{CU_MEM_LOCATION_TYPE_DEVICE, {0}};

Memory freed_plainly(CUdeviceptr address, size_t bytes = size) {
  return {address, bytes, [=] { return cuMemFree(address); }};
}

Memory allocate_plain() {
  CUdeviceptr address = 0;
  check(cuMemAlloc(&address, size));
  return freed_plainly(address);
}

Memory allocate_pitched() {
  CUdeviceptr address = 0;
  size_t pitch = 0;
  check(cuMemAllocPitch(&address, &pitch, size, 3, 4));
  return freed_plainly(address, pitch * 3);
}

Memory allocate_managed() {
  CUdeviceptr address = 0;
  check(cuMemAllocManaged(&address, size, CU_MEM_ATTACH_GLOBAL));
  return freed_plainly(address);
}

Memory allocate_pinned() {
  void* pointer = nullptr;
  check(cuMemAllocHost(&pointer, size));
  return {reinterpret_cast<CUdeviceptr>(pointer), size, [=] { return cuMemFreeHost(pointer); }};
}

Memory allocate_registered() {
  check(cuMemHostRegister(host(), 4096, 0));
  return {reinterpret_cast<CUdeviceptr>(host()), 4096, [] { return cuMemHostUnregister(host()); }};
}

Memory allocate_stream_ordered() {
  CUdeviceptr address = 0;
  check(cuMemAllocAsync(&address, size, nullptr));
  return {address, size, [=] { return cuMemFreeAsync(address, nullptr); }, [] { attempt(cuCtxSynchronize()); }};
}

Memory allocate_from_pool() {
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = first_device;
  CUmemoryPool handle = nullptr;
  CUdeviceptr address = 0;
  check(cuMemPoolCreate(&handle, &properties));
  check(cuMemAllocFromPoolAsync(&address, size, handle, nullptr));
  return {address, size, [=] { return cuMemFreeAsync(address, nullptr); },
          [=] {
            attempt(cuCtxSynchronize());
            attempt(cuMemPoolDestroy(handle));
          }};
}

// The first half of a reserved range.
Memory allocate_mapped() {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = first_device;
  const CUmemAccessDesc access{first_device, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  size_t bytes = 0;
  CUdeviceptr address = 0;
  CUmemGenericAllocationHandle physical = 0;
  check(cuMemGetAllocationGranularity(&bytes, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  check(cuMemAddressReserve(&address, 2 * bytes, 0, 0, 0));
  check(cuMemCreate(&physical, bytes, &properties, 0));
  check(cuMemMap(address, bytes, 0, physical, 0));
  check(cuMemSetAccess(address, bytes, &access, 1));
  return {address, bytes,
          [=] {
            // Unlike a free, an unmapping waits for nothing.
            attempt(cuCtxSynchronize());
            return cuMemUnmap(address, bytes);
          },
          [=] {
            attempt(cuMemRelease(physical));
            attempt(cuMemAddressFree(address, 2 * bytes));
          }};
}

// A handle does not open in the process that made it, so a child exports it through its standard input.
Memory allocate_ipc() {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  std::string option = "--export";
  const std::array<char*, 3> arguments{program_invocation_name, option.data(), nullptr};
  pid_t child = 0;
  require(posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ) == 0);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  CUipcMemHandle handle{};
  CUdeviceptr address = 0;
  require(recv(ends[0], &handle, sizeof handle, MSG_WAITALL) == sizeof handle);
  check(cuIpcOpenMemHandle(&address, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
  return {address, size,
          [=] {
            attempt(cuCtxSynchronize());
            return cuIpcCloseMemHandle(address);
          },
          [=] {
            close(ends[0]);
            int status = 0;
            require(waitpid(child, &status, 0) == child && status == 0);
          }};
}

Memory allocate_global() {
  const auto module = std::make_shared<Module>();
  module->abandon();
  CUdeviceptr address = 0;
  size_t bytes = 0;
  check(cuModuleGetGlobal(&address, &bytes, *module, "table"));
  return {address, bytes, [=] {
            attempt(cuCtxSynchronize());
            return cuModuleUnload(*module);
          }};
}

}  // namespace

const Allocator plain{"plain", allocate_plain};
const Allocator pitched{"pitched", allocate_pitched};
const Allocator managed{"managed", allocate_managed};
const Allocator pinned{"pinned", allocate_pinned};
const Allocator registered{"registered", allocate_registered};
const Allocator stream_ordered{"stream-ordered", allocate_stream_ordered};
const Allocator pool{"pool", allocate_from_pool};
const Allocator mapped{"mapped", allocate_mapped};
const Allocator ipc{"ipc", allocate_ipc};
const Allocator global{"global", allocate_global};

void export_memory() {
  const Buffer buffer;
  CUipcMemHandle handle{};
  check(cuCtxSynchronize());
  check(cuIpcGetMemHandle(&handle, buffer));
  require(write(STDIN_FILENO, &handle, sizeof handle) == sizeof handle);
  char nothing = 0;
  require(read(STDIN_FILENO, &nothing, 1) == 0);
}

}  // namespace cudump
