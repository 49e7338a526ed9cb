#include "dump/gpu_times/library.h"

#include <dlfcn.h>
#include <unistd.h>

#include "base/text.h"
#include "dark_api/memory_map.h"
#include "driver/cupti_folders.h"
#include "dump/attach/attach.h"
#include "dump/attach/elf_object.h"
#include "dump/record/settings.h"

namespace cudump::gpu_times {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t major_version = CUPTI_API_VERSION / 10000;

std::string soname() { return fmt::format("libcupti.so.{}", major_version); }

link_map* map_of(void* library) {
  link_map* map = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  return map;
}

// Where the program's own copy would be comes first.
std::vector<fs::path> likely_folders() {
  std::vector<fs::path> folders, loaded;
  for (const ElfObject& object : ElfObject::loaded()) {
    const fs::path folder = fs::path(object.path()).parent_path();
    loaded.push_back(folder);
    if (object.soname().starts_with("libcudart.so"))
      folders.insert(folders.end(), {folder, folder / "../extras/CUPTI/lib64"});
  }
  std::ranges::copy(cupti_folders(loaded, major_version), std::back_inserter(folders));
  return folders;
}

// The loader remembers the name that a library was asked for by, so this copy is closed again.
std::string on_search_path() {
  void* const library = dlopen(soname().c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!library) return {};
  std::string path = map_of(library)->l_name;
  dlclose(library);
  return path;
}

// The loader would answer the program's later request for CUPTI with any loaded library of that SONAME. With the
// name's first letter gone it searches as it would have, and comes to this copy only if it finds the same file.
Result<> hide_soname(void* library) {
  for (Elf64_Dyn* entry = map_of(library)->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_SONAME) continue;
    const MemoryMap::Change change{&entry->d_un.d_val, entry->d_un.d_val + 1};
    return MemoryMap::read().and_then([&](const MemoryMap& memory) { return memory.apply({&change, 1}); });
  }
  return {};
}

Result<Cupti> bind(void* library, const std::string& path) {
  const auto get_version = reinterpret_cast<decltype(&cuptiGetVersion)>(dlsym(library, "cuptiGetVersion"));
  uint32_t version = 0;
  if (!get_version || get_version(&version) != CUPTI_SUCCESS) return fail("{} is not CUPTI", path);
  if (version / 10000 != major_version)
    return fail("{} has API version {}, and this build reads the records of CUPTI {} only", path, version,
                major_version);
  Cupti cupti{path};
#define CUDUMP_BIND(name)                                                     \
  cupti.name = reinterpret_cast<decltype(cupti.name)>(dlsym(library, #name)); \
  if (!cupti.name) return fail("{} lacks {}", path, #name);
  CUDUMP_CUPTI_FUNCTIONS(CUDUMP_BIND)
#undef CUDUMP_BIND
  return cupti;
}

Result<Cupti> open_copy(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  const bool is_the_programs = library != nullptr;
  if (!library) library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!library) return fail("cannot load CUPTI: {}", dlerror());
  attach_to_new_libraries();
  const Result<> hidden = is_the_programs ? Result<>() : hide_soname(library);
  Result<Cupti> cupti = hidden.and_then([&] { return bind(library, path); });
  if (!cupti) dlclose(library);
  return cupti;
}

Result<Cupti> find_copy() {
  if (!settings().cupti.empty()) return open_copy(settings().cupti);
  std::vector<std::string> paths;
  for (const ElfObject& object : ElfObject::loaded())
    if (object.soname() == soname()) paths.emplace_back(object.path());
  for (const fs::path& folder : likely_folders())
    if (const fs::path file = folder / soname(); access(file.c_str(), F_OK) == 0) paths.push_back(file);
  std::string refusal;
  for (const std::string& path : paths) {
    Result<Cupti> cupti = open_copy(path);
    if (cupti) return cupti;
    if (refusal.empty()) refusal = cupti.error();
  }
  if (const std::string path = on_search_path(); !path.empty()) return open_copy(path);
  if (!refusal.empty()) return tl::unexpected(refusal);
  return fail("{} was not found; CUDUMP_CUPTI may name it", soname());
}

}  // namespace

Result<Cupti> Cupti::load() {
  Result<Cupti> cupti = find_copy();
  dlerror();  // or the program would find ours
  return cupti;
}

}  // namespace cudump::gpu_times
