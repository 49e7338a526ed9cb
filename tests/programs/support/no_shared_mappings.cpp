// Preloaded, it refuses to share a file's mapping, as some network and container file systems do.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

extern "C" void* mmap(void* address, size_t size, int protection, int flags, int file, off_t offset) noexcept {
  const bool shares_a_file = (flags & MAP_SHARED) != 0 && (flags & MAP_ANONYMOUS) == 0;
  if (shares_a_file) {
    errno = ENODEV;
    return MAP_FAILED;
  }
  return reinterpret_cast<void*>(syscall(SYS_mmap, address, size, protection, flags, file, offset));
}
