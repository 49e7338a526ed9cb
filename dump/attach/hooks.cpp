#include "dump/attach/hooks.h"

#include "base/text.h"
#include "dark_api/wrap_table.h"
#include "dump/attach/apis.h"
#include "dump/attach/attach.h"
#include "dump/attach/thunks.h"
#include "dump/record/recording.h"
#include "dump/record/slow_path.h"

namespace cudump::hooks {
namespace {

// Every runtime asks for this table when it starts.
void notice_static_runtime(const CUuuid* id) {
  with_lock([&] {
    if (has_library_of("runtime") || !is_readable(id, sizeof *id)) return;
    if (hex_digits({id->bytes, sizeof id->bytes}) == RUNTIME_INTERFACE.id)
      Recording::get().tell(
          "the CUDA runtime is linked statically, so only its driver calls are traced: link with -cudart shared", true);
  });
}

}  // namespace

void substitute_wrapper(bool succeeded, const char* name, void** function) noexcept {
  if (!succeeded || !name || !function || !*function) return;
  attach_to_library_of(*function);
  with_lock([&] { *function = wrapper_for(*function, name); });
}

void wrap_export_table(bool succeeded, const void** table, const CUuuid* id) noexcept {
  if (id && is_selected("runtime")) notice_static_runtime(id);
  if (!succeeded || !table || !*table || !id) return;
  with_lock([&] {
    if (settings().no_export_tables) return Recording::get().set_up("export tables", "not traced");
    if (!is_new_export_table(*table)) return;
    const Result<> wrapped = wrap_table(*table, {id->bytes, sizeof id->bytes}, [](const Slot& slot) {
      if (is_own_code(slot.target)) return slot.target;
      return make_thunk(slot.name, "export_tables", slot.target, slot.declared ? wrappers()[*slot.declared] : nullptr);
    });
    if (wrapped) return;
    if (is_never_wrapped({id->bytes, sizeof id->bytes}))
      Recording::get().remark(wrapped.error());
    else
      Recording::get().notice(wrapped.error());
  });
}

void note_driver_version(bool succeeded, const int* version) noexcept {
  if (succeeded && version) with_lock([&] { Recording::get().set_up("driver version", std::to_string(*version)); });
}

void note_device_name(bool succeeded, const char* name, int length, CUdevice device) noexcept {
  if (!succeeded || !name || length <= 0) return;
  with_lock([&] { Recording::get().set_up(fmt::format("device {}", device), {name, strnlen(name, length)}); });
}

}  // namespace cudump::hooks
