#include "hold/host_memory.h"

#include <fstream>
#include <sstream>

#include "base/files.h"
#include "base/numbers.h"
#include "base/text.h"

namespace cudump::hold {
namespace {

namespace fs = std::filesystem;

// The number behind `key` at the start of a line, or with no key the file's first.
std::optional<uint64_t> number_in(const fs::path& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    uint64_t number = 0;
    if (line.starts_with(key) && std::istringstream(line.substr(key.size())) >> number) return number;
  }
  return std::nullopt;
}

struct Hierarchy {
  const char *root, *limit, *usage, *idle_cache;
};
constexpr Hierarchy version_1{"/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                              "total_inactive_file "};
constexpr Hierarchy version_2{"/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file "};

// Each group above it has a limit of its own.
uint64_t room_in(const Hierarchy& hierarchy, fs::path group) {
  uint64_t room = UINT64_MAX;
  for (;; group = group.parent_path()) {
    const fs::path folder = hierarchy.root / group.relative_path();
    const uint64_t limit = number_in(folder / hierarchy.limit).value_or(UINT64_MAX);
    const uint64_t with_cache = capped_sum(limit, number_in(folder / "memory.stat", hierarchy.idle_cache).value_or(0));
    room = std::min(room, with_cache - std::min(with_cache, number_in(folder / hierarchy.usage).value_or(0)));
    if (!group.has_relative_path()) return room;
  }
}

}  // namespace

uint64_t host_room_for(int pid) {
  uint64_t room = capped_product(number_in("/proc/meminfo", "MemAvailable:").value_or(UINT64_MAX), 1024);
  std::ifstream groups(fmt::format("/proc/{}/cgroup", pid));
  for (std::string line; std::getline(groups, line);) {
    std::string_view rest = line;
    take_until(rest, ':');
    const std::string_view controllers = take_until(rest, ':');
    if (controllers.empty()) room = std::min(room, room_in(version_2, rest));
    if (lists(controllers, ',', "memory")) room = std::min(room, room_in(version_1, rest));
  }
  return room;
}

}  // namespace cudump::hold
