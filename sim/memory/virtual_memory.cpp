// Address ranges reserved apart from the memory behind them, which is a file in memory.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "sim/driver.h"

namespace cudump::sim {
namespace {

constexpr size_t granularity = size_t{2} << 20;
constexpr size_t max_reservation = size_t{1} << 46;

void* map_nothing(CUdeviceptr address, size_t size, int flags) {
  return mmap(bytes_at(address), size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

// The wanted address is a hint, as it is for the real driver. Zero on failure.
CUdeviceptr reserve(CUdeviceptr wanted, size_t size, size_t alignment) {
  if (void* exact = wanted ? map_nothing(wanted, size, MAP_FIXED_NOREPLACE) : MAP_FAILED; exact != MAP_FAILED) {
    if (address_of(exact) == wanted) return wanted;
    munmap(exact, size);  // qemu-user and old kernels take the flag for a hint
  }
  void* pages = map_nothing(0, size + alignment, 0);
  if (pages == MAP_FAILED) return 0;
  const CUdeviceptr start = round_up(address_of(pages), alignment);
  const size_t before = start - address_of(pages);
  if (before > 0) munmap(pages, before);
  munmap(bytes_at(start + size), alignment - before);
  return start;
}

bool is_reserved(CUdeviceptr address, size_t size) {
  auto after = driver().reservations.upper_bound(address);
  if (after == driver().reservations.begin()) return false;
  const auto [base, length] = *--after;
  return address - base < length && size <= length - (address - base);
}

// The mappings that make up the range exactly, or none.
std::vector<Region*> mappings_of(CUdeviceptr address, size_t size) {
  std::vector<Region*> mappings;
  for (size_t done = 0; done < size; done += mappings.back()->size) {
    Region* region = region_starting_at(address + done, Region::Kind::mapped);
    if (!region || region->size > size - done) return {};
    mappings.push_back(region);
  }
  return mappings;
}

PhysicalMemory* find_physical(CUmemGenericAllocationHandle handle) {
  PhysicalMemory* memory = driver().physical.find(handle);
  return memory && !memory->released ? memory : nullptr;
}

void free_if_unused(CUmemGenericAllocationHandle handle) {
  const PhysicalMemory& memory = *driver().physical.find(handle);
  if (!memory.released || memory.mappings > 0) return;
  close(memory.file);
  driver().devices[memory.properties.location.id].used_memory -= memory.size;
  driver().physical.remove(handle);
}

bool is_on_device(const CUmemLocation& location) {
  return location.type == CU_MEM_LOCATION_TYPE_DEVICE && is_device(location.id);
}

}  // namespace

SIM_API cuMemGetAllocationGranularity(size_t* size, const CUmemAllocationProp* properties,
                                      CUmemAllocationGranularity_flags /*option*/) {
  SIM_ENTER();
  SIM_REQUIRE(driver().has_virtual_memory, NOT_SUPPORTED);
  SIM_REQUIRE(properties && is_on_device(properties->location), INVALID_VALUE);
  return put(size, granularity);
}

SIM_API cuMemAddressReserve(CUdeviceptr* address, size_t size, size_t alignment, CUdeviceptr wanted,
                            unsigned long long flags) {
  SIM_ENTER();
  SIM_REQUIRE(address && size > 0 && size % page_size == 0 && wanted % page_size == 0 && flags == 0, INVALID_VALUE);
  SIM_REQUIRE(alignment == 0 || std::has_single_bit(alignment), INVALID_VALUE);
  SIM_REQUIRE(size <= max_reservation && alignment <= max_reservation, OUT_OF_MEMORY);
  const CUdeviceptr start = reserve(wanted, size, std::max(alignment, granularity));
  SIM_REQUIRE(start, OUT_OF_MEMORY);
  driver().reservations[start] = size;
  return put(address, start);
}

SIM_API cuMemAddressFree(CUdeviceptr address, size_t size) {
  SIM_ENTER();
  const auto found = driver().reservations.find(address);
  SIM_REQUIRE(found != driver().reservations.end() && found->second == size, INVALID_VALUE);
  SIM_REQUIRE(!overlaps_region(address, size), INVALID_VALUE);
  munmap(bytes_at(address), size);
  driver().reservations.erase(found);
  return CUDA_SUCCESS;
}

SIM_API cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size, const CUmemAllocationProp* properties,
                    unsigned long long flags) {
  SIM_ENTER();
  SIM_REQUIRE(handle && size > 0 && size % granularity == 0 && flags == 0, INVALID_VALUE);
  SIM_REQUIRE(properties && is_on_device(properties->location), INVALID_VALUE);
  SIM_TRY(charge_device(properties->location.id, size));
  const int file = memfd_create("cudump-sim", MFD_CLOEXEC);
  const bool ready = file >= 0 && ftruncate(file, static_cast<off_t>(size)) == 0;
  const auto created =
      driver().physical.add({.file = file, .size = size, .properties = *properties, .released = !ready});
  free_if_unused(created);
  return ready ? put(handle, created) : CUDA_ERROR_OUT_OF_MEMORY;
}

SIM_API cuMemRelease(CUmemGenericAllocationHandle handle) {
  SIM_ENTER();
  SIM_FIND(memory, find_physical(handle), INVALID_VALUE);
  memory->released = true;
  free_if_unused(handle);
  return CUDA_SUCCESS;
}

SIM_API cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties, CUmemGenericAllocationHandle handle) {
  SIM_ENTER();
  SIM_FIND(memory, find_physical(handle), INVALID_VALUE);
  return put(properties, memory->properties);
}

SIM_API cuMemMap(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                 unsigned long long flags) {
  SIM_ENTER();
  SIM_FIND(memory, find_physical(handle), INVALID_VALUE);
  SIM_REQUIRE(size > 0 && size <= memory->size && (address | size) % granularity == 0, INVALID_VALUE);
  SIM_REQUIRE(offset == 0 && flags == 0 && is_reserved(address, size) && !overlaps_region(address, size),
              INVALID_VALUE);
  void* pages = mmap(bytes_at(address), size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, memory->file, 0);
  SIM_REQUIRE(pages != MAP_FAILED, OUT_OF_MEMORY);
  ++memory->mappings;
  add_region(address, {.kind = Region::Kind::mapped,
                       .size = size,
                       .device = memory->properties.location.id,
                       .backing = handle,
                       .access = CU_MEM_ACCESS_FLAGS_PROT_NONE});
  return CUDA_SUCCESS;
}

SIM_API cuMemUnmap(CUdeviceptr address, size_t size) {
  SIM_ENTER();
  const auto mappings = mappings_of(address, size);
  SIM_REQUIRE(!mappings.empty(), INVALID_VALUE);
  map_nothing(address, size, MAP_FIXED);
  for (const Region* region : mappings) {
    --driver().physical.find(region->backing)->mappings;
    free_if_unused(region->backing);
    driver().regions.erase(CUdeviceptr{region->base});
  }
  return CUDA_SUCCESS;
}

// All devices share one access right: the widest of those given.
SIM_API cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc* rights, size_t count) {
  SIM_ENTER();
  const auto mappings = mappings_of(address, size);
  SIM_REQUIRE(!mappings.empty() && rights && count > 0, INVALID_VALUE);
  CUmemAccess_flags widest = CU_MEM_ACCESS_FLAGS_PROT_NONE;
  for (size_t i = 0; i < count; ++i) {
    SIM_REQUIRE(is_on_device(rights[i].location), INVALID_VALUE);
    widest = std::max(widest, rights[i].flags);
  }
  for (Region* region : mappings) region->access = widest;
  return CUDA_SUCCESS;
}

SIM_API cuMemGetAccess(unsigned long long* flags, const CUmemLocation* location, CUdeviceptr address) {
  SIM_ENTER();
  SIM_FIND(region, region_at(address), INVALID_VALUE);
  SIM_REQUIRE(location && is_on_device(*location), INVALID_VALUE);
  return put(flags, region->access);
}

}  // namespace cudump::sim
