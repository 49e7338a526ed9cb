#include "dump/attach/thunks.h"

#include "dump/attach/attach.h"
#include "dump/record/control.h"
#include "dump/record/recording.h"
#include "dump/record/slow_path.h"
#include "processor.h"

extern "C" char cudump_thunks[];

namespace cudump {

constinit Thunk thunks[CUDUMP_THUNK_COUNT];

namespace {

constinit size_t used = 0;

}  // namespace

void* make_thunk(const std::string& name, const char* api, void* target, const Wrapper* slot) {
  if (!needs_wrapper(name, slot)) return target;
  if (slot) apply_controls(*slot);
  static auto& by_name = *new std::multimap<std::string, size_t>;
  auto [entry, end] = by_name.equal_range(name);
  while (entry != end && thunks[entry->second].target && thunks[entry->second].target != target) ++entry;
  if (entry == end) {
    if (used == CUDUMP_THUNK_COUNT) {
      warn_when_recording(fmt::format("more than {} undeclared functions; the rest are not traced", used));
      return target;
    }
    entry = by_name.emplace(name, used++);
  }
  Thunk& thunk = thunks[entry->second];
  thunk.name = entry->first.c_str();
  thunk.first_of_name = by_name.lower_bound(name)->second;
  thunk.api = api;
  thunk.slot = slot;
  thunk.target = target;
  return cudump_thunks + entry->second * processor::thunk_size;
}

void release_thunks(uintptr_t start, uintptr_t end) {
  for (Thunk& thunk : std::span(thunks, used))
    if (bits_of(thunk.target) >= start && bits_of(thunk.target) < end) thunk.target = nullptr;
}

void define_thunk(uint32_t index) noexcept {
  with_lock([&] {
    Thunk& thunk = thunks[index];
    Recording::get().define("function", [&](Encoder& out) {
      out.key("id").unsigned_int(first_raw_function + index);
      out.key("name").text(thunk.name);
      out.key("api").text(thunk.api);
    });
    thunk.defined.store(true, std::memory_order_release);
  });
}

void forget_thunk_definitions() {
  for (Thunk& thunk : std::span(thunks, used)) thunk.defined = false;
}

}  // namespace cudump
