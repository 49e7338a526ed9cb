
#include <dlfcn.h>
#include <unistd.h>

#include "base/text.h"
#include "dark_api/memory_map.h"
#include "dump/attach/attach.h"
#include "dump/attach/elf_object.h"
#include "dump/record/recording.h"
#include "dump/record/slow_path.h"
#include "dump/stacks/stacks.h"
#include "formatters/value_writer.h"

namespace cudump {
namespace {

constinit std::atomic<void (*)()> other_hook = nullptr;

void on_library_start() {
  note_library_start();
  // Before the C library has started there is no environment, and no call of the driver either.
  if (environ) attach_to_new_libraries();
  if (const auto hook = other_hook.load()) hook();
}

void warn(const std::string& text) {
  if (Recording* recording = Recording::if_started())
    recording->warn(text);
  else
    print_to_stderr(fmt::format("cudump: warning: {}\n", printable(text)));
}

}  // namespace

void claim_start_up_hook() {
  bool is_behind_us = false;
  for (const ElfObject& object : ElfObject::loaded()) {
    if (object.contains(bits_of(&on_library_start))) {
      is_behind_us = true;
    } else if (Elf64_Sym* symbol = object.find_definition(start_up_hook); symbol && !other_hook) {
      other_hook = reinterpret_cast<void (*)()>(object.base() + symbol->st_value);
      if (is_behind_us) return;
      const Result<> claimed = object.redirect(*symbol, bits_of(&on_library_start), {});
      if (!claimed) warn("a driver that is loaded from now on is not traced: " + claimed.error());
    }
  }
}

void warn_of_untraced_drivers() {
  const std::vector<ElfObject> objects = ElfObject::loaded();
  const bool has_namespaces = ElfObject::has_other_namespaces(objects.size());
  const std::lock_guard lock(state_lock());
  for (const ElfObject& object : objects)
    if (is_traceable(object.path(), object.soname()) && !is_attached(object.start()))
      warn(fmt::format("{} was not traced: it was linked without the usual start-up files", object.path()));
  if (!has_namespaces) return;
  const MemoryMap memory = MemoryMap::read().value_or(MemoryMap());
  for (const MemoryMap::Mapping& mapping : memory.mappings())
    if (memory.is_code(mapping.start) && is_traceable(mapping.file, "") && !is_attached(mapping.start))
      return warn(fmt::format("{} was not traced: dlmopen loaded it into a namespace of its own", mapping.file));
}

}  // namespace cudump

// The start-up code of every shared library calls this profiling hook, if anything defines it: after the loader has
// bound the new libraries, and before their constructors run. So neither dlopen nor dlsym has to be interposed.
extern "C" [[gnu::visibility("default")]] void __gmon_start__() { cudump::on_library_start(); }

// Programs ask where a driver function lives to learn the driver's path. A wrapper answers as its function.
extern "C" [[gnu::visibility("default")]] int dladdr(const void* address, Dl_info* info) noexcept {
  cudump::Export real{};
  if (cudump::is_own_code(address)) cudump::with_lock([&] { real = cudump::export_behind(address); });
  const int found = dladdr1(real.address ? real.address : address, info, nullptr, 0);
  if (found != 0 && real.address) {
    info->dli_sname = real.name;
    info->dli_saddr = const_cast<void*>(address);
  }
  return found;
}
