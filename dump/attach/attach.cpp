#include "dump/attach/attach.h"

#include <list>
#include <map>
#include <set>

#include "base/text.h"
#include "dark_api/memory_map.h"
#include "dump/attach/apis.h"
#include "dump/attach/elf_object.h"
#include "dump/attach/thunks.h"
#include "dump/gpu_times/gpu_times.h"
#include "dump/python/interpreter.h"
#include "dump/record/control.h"
#include "dump/record/lanes.h"
#include "dump/record/recording.h"
#include "dump/record/slow_path.h"
#include "dump/tensors/pytorch.h"

// The linker marks both ends of this library.
extern "C" const char __ehdr_start[], __etext[];

namespace cudump {
namespace {

struct Library {
  const TracedApi* api;
  std::string path, name;
  uintptr_t start, end;
  bool simulated;
  // One rewritten symbol. If it has its old value again, the library was unloaded and loaded anew.
  const Elf64_Sym* witness = nullptr;
  uintptr_t witness_value = 0;
  std::unordered_map<uintptr_t, void*> wrapper_of;
  std::unordered_map<std::string_view, uintptr_t> address_of;
  std::vector<Route*> routes;
  std::set<std::string> undeclared;  // of the driver
};

struct State {
  std::list<Library> libraries;
  std::set<const void*> export_tables;
  std::vector<std::string> warnings;
  uintptr_t driver_last_used = 0;  // its start
};

State& state() {
  static State& state = *new State;
  return state;
}

bool matches_any(std::string_view globs, std::string_view name) {
  const std::string text(name);
  for (const std::string_view glob : split(globs, ' '))
    if (glob_matches(std::string(glob), text)) return true;
  return false;
}

bool is_chosen_driver(std::string_view path) {
  std::error_code ignored;
  return !settings().chosen_driver.empty() && std::filesystem::equivalent(path, settings().chosen_driver, ignored);
}

const TracedApi* api_of(std::string_view path, std::string_view soname) {
  for (const TracedApi& api : traced_apis())
    if (matches_any(api.libraries, soname) || matches_any(api.libraries, path.substr(path.rfind('/') + 1))) return &api;
  return is_chosen_driver(path) ? traced_apis().data() : nullptr;
}

const Wrapper* declared_wrapper(std::string_view name) {
  static const auto& by_name = *[] {
    auto* map = new std::unordered_map<std::string_view, const Wrapper*>;
    for (const Wrapper* wrapper : wrappers()) map->emplace(wrapper->name, wrapper);
    return map;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

// Signatures change between major versions, which a library's name tells: 13 for libcudart.so.13.
bool has_declared_version(const Library& library) {
  const int declared = library.api->major_version;
  if (declared < 0) return true;
  const size_t suffix = library.name.find(".so.");
  std::string_view version = suffix == std::string::npos ? "" : std::string_view(library.name).substr(suffix + 4);
  const int major = take_number<int>(version).value_or(-1);
  if (major != declared)
    warn_when_recording(fmt::format("{} is logged raw: it is {}, and this build decodes version {} of {}", library.path,
                                    major < 0 ? "of no known version" : fmt::format("version {}", major), declared,
                                    library.api->name));
  return major == declared;
}

// With symbol versions, one name may stand for functions of several signatures.
std::set<std::string_view> ambiguous_names(const ElfObject& object) {
  std::set<std::string_view> seen, ambiguous;
  for (const Elf64_Sym& symbol : object.symbols())
    if (symbol.st_shndx != SHN_UNDEF && !seen.insert(object.name_of(symbol)).second)
      ambiguous.insert(object.name_of(symbol));
  return ambiguous;
}

// A wrapper has one target. Further copies of a library reach it through thunks.
void* choose_wrapper(Library& library, std::string_view name, void* target, bool decoded) {
  const Wrapper* wrapper = decoded ? declared_wrapper(name) : nullptr;
  if (!wrapper || routes[wrapper->id].target) return make_thunk(std::string(name), library.api->name, target, wrapper);
  if (!needs_wrapper(wrapper->name, wrapper)) return target;
  apply_controls(*wrapper);
  routes[wrapper->id].target = target;
  library.routes.push_back(&routes[wrapper->id]);
  return entry_of(*wrapper);
}

void describe(const Library& library, Recording& recording) {
  recording.set_up(library.api->optional ? library.name : library.api->name, library.path);
  if (!library.undeclared.empty())
    recording.define(undeclared_definition, [&](Encoder& out) {
      const auto names = out.key("names").open(Kind::list);
      for (const std::string& name : library.undeclared) out.string(name);
      out.close(names);
    });
  if (library.simulated) recording.tell("this run uses the simulator, not a GPU: kernels are not executed", true);
}

// The loader hands out a library that is loaded already only if its SONAME is the name asked for.
void warn_of_other_driver(const Library& added) {
  if (settings().driver_to_load.empty() || added.api != traced_apis().data() || is_chosen_driver(added.path)) return;
  for (const Library& chosen : state().libraries)
    if (is_chosen_driver(chosen.path) && chosen.name != added.name)
      warn_when_recording(
          fmt::format("{} is loaded beside the chosen driver {}, whose SONAME is not {}: use cudump run --driver",
                      added.path, chosen.path, added.name));
}

Result<> attach(const ElfObject& object, const TracedApi& api, const std::vector<ElfObject>& objects) {
  std::error_code ignored;
  const std::filesystem::path path = std::filesystem::weakly_canonical(object.path(), ignored);
  Library& library = state().libraries.emplace_back(
      Library{&api, path, object.soname().empty() ? path.filename().string() : std::string(object.soname()),
              object.start(), object.end(), object.find_definition("cudump_simulator") != nullptr});
  for (const Library& each : state().libraries) warn_of_other_driver(each);
  const auto memory = MemoryMap::read();
  if (!memory) return tl::unexpected(memory.error());

  const bool decoded = has_declared_version(library);
  const auto ambiguous = api.optional ? ambiguous_names(object) : std::set<std::string_view>();
  std::vector<MemoryMap::Change> changes;
  std::multimap<std::string_view, std::pair<uintptr_t, void*>> replaced;
  for (Elf64_Sym& symbol : object.symbols()) {
    const std::string_view name = object.name_of(symbol);
    if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || !matches_any(api.symbols, name))
      continue;
    const uintptr_t address = object.base() + symbol.st_value;
    void* const wrapper =
        choose_wrapper(library, name, reinterpret_cast<void*>(address), decoded && !ambiguous.contains(name));
    if (!api.optional && !declared_wrapper(name)) library.undeclared.emplace(name);
    library.wrapper_of.emplace(address, wrapper);
    library.address_of[name] = address;
    replaced.insert({name, {address, wrapper}});
    // The loader adds the base, and the sum wraps around.
    changes.push_back({&symbol.st_value, bits_of(wrapper) - object.base()});
    if (bits_of(wrapper) != address) library.witness = &symbol;
  }
  // What was loaded together with the library is bound to it already.
  for (const ElfObject& user : objects) {
    for (const auto& [word, name] : user.bindings()) {
      if (!object.contains(*word)) continue;
      for (auto [found, end] = replaced.equal_range(name); found != end; ++found)
        if (*word == found->second.first) changes.push_back({word, bits_of(found->second.second)});
    }
  }
  const Result<> applied = memory->apply(changes);
  if (library.witness) library.witness_value = library.witness->st_value;
  if (Recording* recording = Recording::if_started()) describe(library, *recording);
  return applied;
}

void attach_or_warn(const ElfObject& object, const TracedApi& api, const std::vector<ElfObject>& objects) {
  const Result<> attached = attach(object, api, objects);
  if (attached) return;
  const std::string text = fmt::format("{} is not traced: {}", object.path(), attached.error());
  if (!Recording::if_started()) print_to_stderr(fmt::format("cudump: warning: {}\n", printable(text)));
  warn_when_recording(text);
}

bool is_loaded_as(const Library& library, const ElfObject& object) {
  return object.start() == library.start && object.end() == library.end &&
         (!library.witness || library.witness->st_value == library.witness_value);
}

bool calls_start_up_hook(const ElfObject& object) {
  const auto bindings = object.bindings();
  return std::any_of(bindings.begin(), bindings.end(),
                     [](const ElfObject::Binding& binding) { return binding.symbol == start_up_hook; });
}

void detach_unloaded(const std::vector<ElfObject>& objects) {
  state().libraries.remove_if([&](const Library& library) {
    for (const ElfObject& object : objects)
      if (is_loaded_as(library, object)) return false;
    for (Route* route : library.routes) route->target = nullptr;
    release_thunks(library.start, library.end);
    state().export_tables.clear();
    return true;
  });
}

}  // namespace

void attach_to_new_libraries() {
  static constinit std::atomic<unsigned long long> seen = 0;
  const unsigned long long generation = ElfObject::generation();
  const unsigned long long before = seen.exchange(generation);
  if (before == generation) return;
  guarded([is_first_look = before == 0] {
    const std::vector<ElfObject> objects = ElfObject::loaded();
    const std::lock_guard lock(state_lock());
    detach_unloaded(objects);
    if (settings().gpu_times) gpu_times::note_libraries(objects);
    python::note_libraries(objects, is_first_look);
    tensors::note_libraries(objects);
    for (const ElfObject& object : objects) {
      const auto is_this = [&](const Library& library) { return is_loaded_as(library, object); };
      const TracedApi* api = api_of(object.path(), object.soname());
      if (!api || std::any_of(state().libraries.begin(), state().libraries.end(), is_this)) continue;
      if (!is_first_look && !calls_start_up_hook(object))
        warn_when_recording(fmt::format(
            "the first calls of {} may be missing: it was linked without the usual start-up files", object.path()));
      attach_or_warn(object, *api, objects);
    }
  });
}

void attach_to_library_of(const void* function) {
  bool is_known = is_own_code(function);
  with_lock([&] { is_known |= is_attached(bits_of(function)); });
  if (is_known) return;
  guarded([&] {
    const std::vector<ElfObject> objects = ElfObject::loaded();
    const std::lock_guard lock(state_lock());
    for (const ElfObject& object : objects) {
      if (!object.contains(bits_of(function)) || is_attached(object.start())) continue;
      const auto is_export = [&](const Elf64_Sym& symbol) {
        return object.base() + symbol.st_value == bits_of(function) &&
               matches_any(traced_apis()[0].symbols, object.name_of(symbol));
      };
      if (std::ranges::any_of(object.symbols(), is_export)) attach_or_warn(object, traced_apis()[0], objects);
    }
  });
}

bool is_own_code(const void* address) {
  return bits_of(address) >= bits_of(+__ehdr_start) && bits_of(address) < bits_of(+__etext);
}

void* wrapper_for(void* function, const std::string& name) {
  for (Library& library : state().libraries) {
    if (const auto found = library.wrapper_of.find(bits_of(function)); found != library.wrapper_of.end())
      return found->second;
  }
  // Not an export. Another driver may do that, or hand back a wrapper that the loader gave it.
  return is_own_code(function) ? function : make_thunk(name, traced_apis()[0].name, function);
}

void* real_function(std::string_view name) {
  const auto driver_at = [](uintptr_t address) -> const Library* {
    for (const Library& library : state().libraries)
      if (library.api == traced_apis().data() && address >= library.start && address < library.end) return &library;
    return nullptr;
  };
  const Library* driver = driver_at(bits_of(this_thread.open.relayed_to));
  if (!driver) driver = driver_at(bits_of(this_thread.open.target));
  if (!driver) driver = driver_at(state().driver_last_used);
  for (const Library& library : state().libraries)
    if (!driver) driver = driver_at(library.start);
  if (!driver) return nullptr;
  state().driver_last_used = driver->start;
  const auto found = driver->address_of.find(name);
  return found == driver->address_of.end() ? nullptr : reinterpret_cast<void*>(found->second);
}

bool is_traceable(std::string_view path, std::string_view soname) { return api_of(path, soname) != nullptr; }

bool is_attached(uintptr_t address) {
  return std::any_of(state().libraries.begin(), state().libraries.end(),
                     [&](const Library& library) { return address >= library.start && address < library.end; });
}

bool has_library_of(std::string_view api) {
  return std::ranges::any_of(state().libraries, [&](const Library& library) { return library.api->name == api; });
}

Export export_behind(const void* wrapper) {
  for (const Library& library : state().libraries) {
    if (!is_readable(reinterpret_cast<void*>(library.start), 1)) continue;  // unloaded since the last look
    for (const auto& [name, address] : library.address_of)
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is in the string table, with its NUL
      if (library.wrapper_of.at(address) == wrapper) return {name.data(), reinterpret_cast<void*>(address)};
  }
  return {};
}

bool is_new_export_table(const void* table) { return state().export_tables.insert(table).second; }

void describe_attached_libraries(Recording& recording) {
  for (const Library& library : state().libraries) describe(library, recording);
  for (const std::string& warning : state().warnings) recording.warn(warning);
}

void warn_when_recording(const std::string& text) {
  if (std::find(state().warnings.begin(), state().warnings.end(), text) == state().warnings.end())
    state().warnings.push_back(text);
  if (Recording* recording = Recording::if_started()) recording->warn(text);
}

}  // namespace cudump
