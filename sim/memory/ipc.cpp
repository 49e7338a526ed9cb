// Memory shared between processes. Exporting an allocation moves it into a file that others can map.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "sim/driver.h"

namespace cudump::sim {
namespace {

constexpr uint64_t handle_magic = 0x4d49'5350'4d55'4443;

struct SharedFile {
  uint64_t magic;
  pid_t process;
  int descriptor;
  ino_t inode;
  size_t offset;
  size_t size;
};
static_assert(sizeof(SharedFile) <= sizeof(CUipcMemHandle));

CUresult move_to_file(Region& region) {
  const size_t offset = region.base % page_size;
  const size_t length = offset + region.size;
  char* pages = bytes_at(region.base - offset);
  const int file = memfd_create("cudump-sim", MFD_CLOEXEC);
  SIM_REQUIRE(file >= 0, OUT_OF_MEMORY);
  if (write(file, pages, length) != static_cast<ssize_t>(length) ||
      mmap(pages, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED) {
    close(file);
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  region.shared_file = file;
  return CUDA_SUCCESS;
}

// The descriptor's number may have been reused since, so the file must prove to be the same before it is opened.
void* map_shared(const SharedFile& shared) {
  const std::string path = "/proc/" + std::to_string(shared.process) + "/fd/" + std::to_string(shared.descriptor);
  const size_t length = shared.offset + shared.size;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || status.st_ino != shared.inode) return MAP_FAILED;
  if (static_cast<size_t>(status.st_size) != length) return MAP_FAILED;
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return MAP_FAILED;
  void* pages = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return pages;
}

}  // namespace

SIM_API cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(region, region_at(address), INVALID_VALUE);
  SIM_REQUIRE(handle && region->kind == Region::Kind::device, INVALID_VALUE);
  if (region->shared_file < 0) SIM_TRY(move_to_file(*region));
  struct stat status{};
  SIM_REQUIRE(fstat(region->shared_file, &status) == 0, OPERATING_SYSTEM);
  const SharedFile shared{handle_magic, getpid(), region->shared_file, status.st_ino, region->base % page_size,
                          region->size};
  *handle = {};
  std::memcpy(handle, &shared, sizeof shared);
  return CUDA_SUCCESS;
}

SIM_API cuIpcOpenMemHandle_v2(CUdeviceptr* address, CUipcMemHandle handle, unsigned flags) {
  SIM_ENTER_CONTEXT();
  SharedFile shared{};
  std::memcpy(&shared, &handle, sizeof shared);
  SIM_REQUIRE(address && flags <= CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, INVALID_VALUE);
  SIM_REQUIRE(shared.magic == handle_magic && shared.offset < page_size, INVALID_HANDLE);
  void* pages = map_shared(shared);
  SIM_REQUIRE(pages != MAP_FAILED, INVALID_HANDLE);
  add_region(address_of(pages) + shared.offset, region_here(Region::Kind::imported, shared.size));
  return put(address, address_of(pages) + shared.offset);
}

SIM_API cuIpcCloseMemHandle(CUdeviceptr address) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(region_starting_at(address, Region::Kind::imported), INVALID_VALUE);
  release_region(address);
  return CUDA_SUCCESS;
}

}  // namespace cudump::sim
