#include "dump/stacks/unwind.h"

#include <link.h>
#include <sys/auxv.h>
#include <unwind.h>

#include <utility>

#include "dump/attach/attach.h"
#include "dump/attach/mapped_object.h"

namespace cudump {
namespace {

struct Walk {
  Backtrace& backtrace;
  size_t steps = 0;
  bool lacks_table = false;
};
constinit thread_local Walk* current_walk __attribute__((tls_model("initial-exec"))) = nullptr;

_Unwind_Reason_Code visit_frame(_Unwind_Context* context, void* erased) {
  Walk& walk = *static_cast<Walk*>(erased);
  Backtrace& backtrace = walk.backtrace;
  int interrupted = 0;
  const uintptr_t resumes_at = _Unwind_GetIPInfo(context, &interrupted);
  if (resumes_at == 0) return _URC_END_OF_STACK;
  // What follows a call may belong to the next line, or the next function.
  const uintptr_t address = interrupted != 0 ? resumes_at : resumes_at - 1;
  constexpr size_t most_steps = 16 * most_frames;  // counts cudump's own frames too
  const bool is_own = is_own_code(reinterpret_cast<void*>(address));
  ++walk.steps;
  backtrace.cut = walk.steps > most_steps || (!is_own && backtrace.count == most_frames);
  if (!is_own && !backtrace.cut) backtrace.room[backtrace.count++] = address;
  return backtrace.cut || walk.lacks_table ? _URC_END_OF_STACK : _URC_NO_REASON;
}

std::span<const Elf64_Phdr> segments_of(const LoadedCode& code) {
  if (code.loader_name.empty()) return {reinterpret_cast<const Elf64_Phdr*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)};
  constexpr size_t first_page = 4096;
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(code.start);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phoff > first_page ||
      header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr) > first_page)
    return {};
  return {reinterpret_cast<const Elf64_Phdr*>(code.start + header.e_phoff), header.e_phnum};
}

std::string_view build_id_of(const LoadedCode& code) {
  const std::span<const Elf64_Phdr> segments = segments_of(code);
  for (const Elf64_Phdr& notes : segments) {
    const auto holds_notes = [&](const Elf64_Phdr& segment) {
      return segment.p_type == PT_LOAD && (segment.p_flags & PF_R) != 0 && notes.p_vaddr >= segment.p_vaddr &&
             notes.p_vaddr + notes.p_filesz <= segment.p_vaddr + segment.p_filesz;
    };
    if (notes.p_type != PT_NOTE || std::ranges::none_of(segments, holds_notes)) continue;
    const std::string_view id =
        build_id_in({reinterpret_cast<const char*>(code.bias + notes.p_vaddr), notes.p_filesz}, notes.p_align);
    if (!id.empty()) return id;
  }
  return {};
}

}  // namespace

void unwind(Backtrace& backtrace) noexcept {
  Walk walk{backtrace};
  Walk* const interrupted = std::exchange(current_walk, &walk);
  _Unwind_Backtrace(visit_frame, &walk);
  current_walk = interrupted;
}

LoadedCode LoadedCode::around(uintptr_t address) noexcept {
  const std::optional<MappedObject> object = MappedObject::around(reinterpret_cast<void*>(address));
  if (!object) return {};
  LoadedCode code{object->start, object->end, object->bias, object->name};
  code.build_id = build_id_of(code);
  return code;
}

// Where a frame has no table, libgcc reads its code, to see if it returns from a signal. That faults on a JIT's
// execute-only page, or on the junk that ends a coroutine's stack. So the linker sends this library's own copy of
// libgcc here (--wrap), and such a frame borrows a table, which is never applied: the walk stops at that frame.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const void* __real__Unwind_Find_FDE(void* address, void* bases);
extern "C" const void* __wrap__Unwind_Find_FDE(void* address, void* bases) {
  const void* table = __real__Unwind_Find_FDE(address, bases);
  if (table || !current_walk) return table;
  current_walk->lacks_table = true;
  return __real__Unwind_Find_FDE(reinterpret_cast<void*>(&visit_frame), bases);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace cudump
