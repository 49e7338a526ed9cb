// Allocations. Device memory is host memory, so a device pointer can be read in place.
#include <sys/mman.h>
#include <unistd.h>

#include <ctime>

#include "sim/driver.h"

namespace cudump::sim {
namespace {

using Kind = Region::Kind;
constexpr size_t allocation_alignment = 512;
constexpr size_t max_allocation = size_t{1} << 46;

bool is_charged(const Region& region) {
  return region.kind == Kind::device || region.kind == Kind::pooled || region.kind == Kind::global;
}

// Makes addresses differ between runs even where the system doesn't randomise them.
size_t random_offset() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_nsec / 100 + now.tv_nsec) % (page_size / allocation_alignment) * allocation_alignment;
}

CUresult free_region(CUdeviceptr address, std::initializer_list<Kind> kinds) {
  if (address == 0) return CUDA_SUCCESS;
  for (const Kind kind : kinds) {
    if (!region_starting_at(address, kind)) continue;
    release_region(address);
    return CUDA_SUCCESS;
  }
  return CUDA_ERROR_INVALID_VALUE;
}

Region* host_region_at(const void* pointer) {
  Region* region = region_at(address_of(pointer));
  return region && region->on_host() ? region : nullptr;
}

}  // namespace

Region region_here(Kind kind, size_t size, unsigned flags) {
  return {.kind = kind, .size = size, .context = current_context(), .device = current_device(), .flags = flags};
}

CUresult charge_device(CUdevice device, size_t size) {
  size_t& used = driver().devices[device].used_memory;
  SIM_REQUIRE(size <= driver().device_memory - used, OUT_OF_MEMORY);
  used += size;
  return CUDA_SUCCESS;
}

void add_region(CUdeviceptr base, Region region) {
  region.base = base;
  region.id = ++driver().last_id;
  driver().regions[base] = region;
}

CUresult allocate(CUdeviceptr* address, Region region) {
  SIM_REQUIRE(address && region.size > 0, INVALID_VALUE);
  SIM_REQUIRE(region.size <= max_allocation, OUT_OF_MEMORY);
  const size_t charge = is_charged(region) ? region.size : 0;
  SIM_TRY(charge_device(region.device, charge));
  const size_t offset = random_offset();
  void* pages =
      mmap(nullptr, offset + region.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) {
    driver().devices[region.device].used_memory -= charge;
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  add_region(address_of(pages) + offset, region);
  return put(address, address_of(pages) + offset);
}

void release_region(CUdeviceptr base) {
  const Region region = driver().regions.extract(base).mapped();
  if (is_charged(region)) driver().devices[region.device].used_memory -= region.size;
  if (region.shared_file >= 0) close(region.shared_file);
  const size_t offset = base % page_size;
  if (region.kind != Kind::registered) munmap(bytes_at(base - offset), offset + region.size);
}

Region* region_at(CUdeviceptr address) {
  auto after = driver().regions.upper_bound(address);
  if (after == driver().regions.begin()) return nullptr;
  Region& region = (--after)->second;
  return address - region.base < region.size ? &region : nullptr;
}

Region* region_starting_at(CUdeviceptr address, Kind kind) {
  Region* region = region_at(address);
  return region && region->base == address && region->kind == kind ? region : nullptr;
}

bool overlaps_region(CUdeviceptr address, size_t size) {
  const auto next = driver().regions.lower_bound(address);
  return region_at(address) || (next != driver().regions.end() && next->first - address < size);
}

bool can_access(CUdeviceptr address, size_t size, CUmemAccess_flags access) {
  for (const Region* region = region_at(address); region && region->access >= access;) {
    const size_t available = region->base + region->size - address;
    if (size <= available) return true;
    address += available;
    size -= available;
    region = region->kind == Kind::mapped ? region_starting_at(address, Kind::mapped) : nullptr;
  }
  return false;
}

SIM_API cuMemGetInfo_v2(size_t* free, size_t* total) {
  SIM_ENTER_CONTEXT();
  put_optional(free, driver().device_memory - driver().devices[current_device()].used_memory);
  put_optional(total, driver().device_memory);
  return CUDA_SUCCESS;
}

SIM_API cuMemAlloc_v2(CUdeviceptr* address, size_t size) {
  SIM_ENTER_CONTEXT();
  return allocate(address, region_here(Kind::device, size));
}

SIM_API cuMemAllocPitch_v2(CUdeviceptr* address, size_t* pitch, size_t width, size_t height, unsigned element) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(pitch && (element == 4 || element == 8 || element == 16), INVALID_VALUE);
  const size_t row = round_up(width, allocation_alignment);
  size_t size = 0;
  SIM_REQUIRE(row >= width && !__builtin_mul_overflow(row, height, &size), OUT_OF_MEMORY);
  SIM_TRY(allocate(address, region_here(Kind::device, size)));
  return put(pitch, row);
}

SIM_API cuMemAllocManaged(CUdeviceptr* address, size_t size, unsigned flags) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST, INVALID_VALUE);
  return allocate(address, region_here(Kind::managed, size, flags));
}

SIM_API cuMemFree_v2(CUdeviceptr address) {
  SIM_ENTER_CONTEXT();
  return free_region(address, {Kind::device, Kind::managed, Kind::pooled});
}

SIM_API cuMemFreeAsync(CUdeviceptr address, CUstream handle) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(stream, find_stream(handle), INVALID_HANDLE);
  SIM_REQUIRE(!stream->capture.graph, NOT_SUPPORTED);
  return free_region(address, {Kind::device, Kind::pooled});
}

SIM_API cuMemHostAlloc(void** pointer, size_t size, unsigned flags) {
  SIM_ENTER_CONTEXT();
  constexpr unsigned known = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
  SIM_REQUIRE(pointer && (flags & ~known) == 0, INVALID_VALUE);
  CUdeviceptr address = 0;
  SIM_TRY(allocate(&address, region_here(Kind::pinned, size, flags)));
  return put(pointer, bytes_at(address));
}

SIM_API cuMemAllocHost_v2(void** pointer, size_t size) { return cuMemHostAlloc(pointer, size, 0); }

SIM_API cuMemFreeHost(void* pointer) {
  SIM_ENTER_CONTEXT();
  return free_region(address_of(pointer), {Kind::pinned});
}

SIM_API cuMemHostRegister_v2(void* pointer, size_t size, unsigned flags) {
  SIM_ENTER_CONTEXT();
  const CUdeviceptr address = address_of(pointer);
  SIM_REQUIRE(pointer && size > 0 && size <= max_allocation && flags <= 0xf, INVALID_VALUE);
  SIM_REQUIRE(!overlaps_region(address, size), HOST_MEMORY_ALREADY_REGISTERED);
  // msync fails on a range with a hole in it.
  const size_t offset = address % page_size;
  SIM_REQUIRE(msync(bytes_at(address - offset), offset + size, MS_ASYNC) == 0, INVALID_VALUE);
  add_region(address, region_here(Kind::registered, size, flags));
  return CUDA_SUCCESS;
}

SIM_API cuMemHostUnregister(void* pointer) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(region_starting_at(address_of(pointer), Kind::registered), HOST_MEMORY_NOT_REGISTERED);
  release_region(address_of(pointer));
  return CUDA_SUCCESS;
}

SIM_API cuMemHostGetDevicePointer_v2(CUdeviceptr* address, void* pointer, unsigned flags) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(host_region_at(pointer) && flags == 0, INVALID_VALUE);
  return put(address, address_of(pointer));
}

SIM_API cuMemHostGetFlags(unsigned* flags, void* pointer) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(region, host_region_at(pointer), INVALID_VALUE);
  return put(flags, region->flags);
}

}  // namespace cudump::sim
