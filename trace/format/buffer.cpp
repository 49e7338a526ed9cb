#include "trace/format/buffer.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/files.h"

namespace cudump {

std::string this_boot() {
  constexpr size_t length = 36;
  return read_file("/proc/sys/kernel/random/boot_id", 2 * length).value_or("").substr(0, length);
}

std::optional<bool> is_buffer_in_use(const BufferHeader& header, const std::string& path) {
  static const std::string boot = this_boot();
  if (header.is_locked == 0 || boot.empty() || header.boot.get() != boot) return std::nullopt;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file || flock(file.get(), LOCK_SH | LOCK_NB) == 0) return false;
  return errno == EWOULDBLOCK ? std::optional(true) : std::nullopt;
}

}  // namespace cudump
