#include "dump/attach/mapped_object.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <span>

// A build for an old glibc still uses the function wherever it runs on a new one.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-redundant-declaration)
#if !__GLIBC_PREREQ(2, 35)
struct dl_find_object {
  unsigned long long dlfo_flags;
  void *dlfo_map_start, *dlfo_map_end;
  link_map* dlfo_link_map;
  std::array<unsigned long long, 16> rest;
};
#endif
extern "C" [[gnu::weak, gnu::visibility("default")]] int _dl_find_object(void* address, dl_find_object* found) noexcept;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-redundant-declaration)

namespace cudump {
namespace {

MappedObject extent_of(const dl_phdr_info& info) {
  MappedObject object{UINTPTR_MAX, 0, info.dlpi_addr, info.dlpi_name};
  for (const Elf64_Phdr& segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    object.start = std::min(object.start, object.bias + segment.p_vaddr);
    object.end = std::max(object.end, object.bias + segment.p_vaddr + segment.p_memsz);
  }
  return object;
}

std::optional<MappedObject> search_loaders_list(uintptr_t address) {
  struct Search {
    uintptr_t address;
    std::optional<MappedObject> found;
  } search{address, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* erased) {
        auto& [wanted, found] = *static_cast<Search*>(erased);
        const MappedObject object = extent_of(*info);
        if (wanted >= object.start && wanted < object.end) found = object;
        return int{found.has_value()};
      },
      &search);
  return search.found;
}

}  // namespace

std::optional<MappedObject> MappedObject::around(const void* address) noexcept {
  if (!_dl_find_object) return search_loaders_list(reinterpret_cast<uintptr_t>(address));
  dl_find_object found;
  if (_dl_find_object(const_cast<void*>(address), &found) != 0) return std::nullopt;
  return MappedObject{reinterpret_cast<uintptr_t>(found.dlfo_map_start),
                      reinterpret_cast<uintptr_t>(found.dlfo_map_end), found.dlfo_link_map->l_addr,
                      found.dlfo_link_map->l_name};
}

}  // namespace cudump
