#include "dark_api/memory_map.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "base/numbers.h"
#include "base/text.h"

namespace cudump {

Result<MemoryMap> MemoryMap::read() {
  // The first is empty once the main thread has exited. Under qemu-user, the second describes the emulator.
  constexpr size_t limit = size_t{1} << 30;
  auto text = read_file("/proc/self/maps", limit);
  if (!text || text->empty()) text = read_file("/proc/thread-self/maps", limit);
  if (!text) return tl::unexpected(text.error());
  MemoryMap map;
  for (std::string_view line : split(*text, '\n')) {
    // start-end rwxp offset device inode file
    Mapping mapping{};
    mapping.start = parse_number(take_until(line, '-'), 16).value_or(0);
    mapping.end = parse_number(take_until(line, ' '), 16).value_or(0);
    if (line.size() < 3) continue;
    mapping.protection =
        (line[0] == 'r' ? PROT_READ : 0) | (line[1] == 'w' ? PROT_WRITE : 0) | (line[2] == 'x' ? PROT_EXEC : 0);
    mapping.file = line.substr(std::min(line.find('/'), line.size()));
    map.mappings_.push_back(std::move(mapping));
  }
  return map;
}

const MemoryMap::Mapping* MemoryMap::find(uintptr_t address) const {
  const auto found = std::partition_point(mappings_.begin(), mappings_.end(),
                                          [&](const Mapping& each) { return each.end <= address; });
  return found != mappings_.end() && found->start <= address ? &*found : nullptr;
}

bool MemoryMap::is_code(uintptr_t address) const {
  const Mapping* mapping = find(address);
  return mapping && (mapping->protection & PROT_EXEC) != 0;
}

bool MemoryMap::is_readable(const void* address) const {
  const Mapping* mapping = find(reinterpret_cast<uintptr_t>(address));
  return mapping && (mapping->protection & PROT_READ) != 0;
}

Result<> MemoryMap::apply(std::span<const Change> changes) const {
  const auto page_size = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  const auto page_of = [&](const Change& change) {
    return reinterpret_cast<uintptr_t>(change.word) & ~(page_size - 1);
  };
  for (auto change = changes.begin(); change != changes.end();) {
    const uintptr_t page = page_of(*change);
    const Mapping* mapping = find(page);
    if (!mapping) return fail("{:#x} is not mapped", page);
    const bool locked = (mapping->protection & PROT_WRITE) == 0;
    if (locked && mprotect(reinterpret_cast<void*>(page), page_size, mapping->protection | PROT_WRITE) != 0)
      return fail("cannot make {} writable: {}", printable(mapping->file), error_text());
    for (; change != changes.end() && page_of(*change) == page; ++change)
      __atomic_store_n(change->word, change->value, __ATOMIC_RELEASE);
    if (locked) mprotect(reinterpret_cast<void*>(page), page_size, mapping->protection);
  }
  return {};
}

}  // namespace cudump
