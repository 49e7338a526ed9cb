#include "dump/python/interpreter.h"

#include <algorithm>

#include "base/numbers.h"
#include "dump/attach/attach.h"
#include "dump/attach/elf_object.h"
#include "dump/attach/mapped_object.h"
#include "dump/record/settings.h"
#include "dump/record/slow_path.h"

namespace cudump::python {

[[gnu::section(".data.hot")]] constinit std::atomic<const Interpreter*> interpreter = nullptr;

namespace {

// clang-format off
constexpr Layout layouts[] = {
    // minor, free | top, in C frame | previous, code, position | file, name, line, table, instructions | string heads
    {10, false, 24, no_c_frame, 24, 32, 96, 104, 112, 40, 120,   0, 48, 72},
    {11, false, 56,          8, 48, 32, 56, 112, 120, 72, 136, 184, 48, 72},
    {12, false, 56,          0,  8,  0, 56, 112, 120, 68, 136, 192, 40, 56},
    {13, false, 72, no_c_frame,  8,  0, 56, 112, 120, 68, 136, 200, 40, 56},
    {13, true,  72, no_c_frame,  8,  0, 56, 128, 136, 84, 152, 216, 56, 72},
    {14, false, 72, no_c_frame,  8,  0, 56, 112, 120, 68, 136, 208, 40, 56},
    {14, true,  72, no_c_frame,  8,  0, 56, 128, 136, 84, 152, 232, 56, 72},
};
// clang-format on

// As the loader would bind it: a program has its own copy of a library's variable.
void* definition_in(std::span<const ElfObject> objects, std::string_view name) {
  for (const ElfObject& object : objects)
    if (const Elf64_Sym* symbol = object.find_definition(name))
      return reinterpret_cast<void*>(object.base() + symbol->st_value);
  return nullptr;
}

// As PY_VERSION_HEX, or 0 before 3.10. No function is asked: the libraries that it would call may not have started.
uint64_t version_in(std::span<const ElfObject> objects) {
  if (const void* stated = definition_in(objects, "Py_Version")) return load<uint64_t>(stated);
  // 3.10 brought this function, and 3.11 that variable.
  return definition_in(objects, "Py_NewRef") ? 0x030a00f0 : 0;
}

std::string version_text(uint64_t version) {
  if (version == 0) return "older than 3.10";
  return fmt::format("{}.{}.{}", version >> 24, version >> 16 & 0xff, version >> 8 & 0xff);
}

const Layout* layout_of(uint64_t version, const char* code_type, const void* type_type) {
  constexpr uint64_t release_candidate = 0xc;
  const bool is_early_release = (version >> 4 & 0xf) < release_candidate;
  if (is_early_release || !code_type || version >> 24 != 3) return nullptr;
  const auto minor = static_cast<int>(version >> 16 & 0xff);
  // Where an object keeps its type tells a free-threaded build, and rules out one with a head of another kind.
  const auto* found = std::ranges::find_if(layouts, [&](const Layout& layout) {
    return layout.minor == minor && load<const void*>(code_type + layout.head() - sizeof(void*)) == type_type;
  });
  return found == std::end(layouts) ? nullptr : found;
}

uintptr_t start_of_library_with(void* address) { return MappedObject::around(address).value_or(MappedObject{}).start; }

constinit bool has_given_up = false;

}  // namespace

bool Interpreter::is_still_loaded() const {
  return start_of_library_with(reinterpret_cast<void*>(state_of_thread)) == library_start;
}

void note_libraries(std::span<const ElfObject> objects, bool is_first_look) {
  const Interpreter* const known = interpreter;
  const bool is_wanted = !settings().no_python || !settings().stacks.globs.empty();
  if (!is_wanted || has_given_up || (known && known->is_still_loaded())) return;
  interpreter = nullptr;
  if (!definition_in(objects, "Py_GetVersion")) return;

  const uint64_t version = version_in(objects);
  const auto* const code_type = static_cast<const char*>(definition_in(objects, "PyCode_Type"));
  const Layout* const layout = layout_of(version, code_type, definition_in(objects, "PyType_Type"));
  void* const state_of_thread = definition_in(objects, "PyGILState_GetThisThreadState");
  void* const is_finalizing =
      definition_in(objects, layout && layout->minor >= 13 ? "Py_IsFinalizing" : "_Py_IsFinalizing");
  if (!layout || !state_of_thread || !is_finalizing) {
    has_given_up = true;
    return warn_when_recording(fmt::format(
        "calls have no Python lines: this is Python {}, and cudump knows CPython 3.10 to 3.14", version_text(version)));
  }
  auto* const found = new Interpreter{*layout,
                                      reinterpret_cast<const char* (*)()>(state_of_thread),
                                      reinterpret_cast<int (*)()>(is_finalizing),
                                      code_type,
                                      !is_first_look,
                                      start_of_library_with(state_of_thread)};
  keep_reachable(found);
  interpreter = found;
}

void give_up() {
  has_given_up = true;
  interpreter = nullptr;
  warn_when_recording("later calls have no Python lines: this interpreter's frames are not laid out as CPython's");
}

}  // namespace cudump::python
