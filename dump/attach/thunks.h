// Stand-ins for functions that are traced by their registers: undeclared exports, and export-table slots.
#pragma once

#include "dump/attach/thunk_limits.h"
#include "dump/record/wrapper.h"

namespace cudump {

struct Thunk {
  void* target = nullptr;
  const Wrapper* slot = nullptr;      // of a declared slot, or of a function in a library's second copy
  std::atomic<bool> defined = false;  // the trace has its name
  uint32_t first_of_name = 0;         // whose id it has in the trace
  const char* name = nullptr;
  const char* api = nullptr;
};
extern constinit Thunk thunks[CUDUMP_THUNK_COUNT];

// The address to call in place of `target`, which is `target` itself if it is filtered out or no thunk is left. Needs
// the state lock.
void* make_thunk(const std::string& name, const char* api, void* target, const Wrapper* slot = nullptr);
// Frees the thunks into a library that is gone, for its next loading.
void release_thunks(uintptr_t start, uintptr_t end);
void define_thunk(uint32_t index) noexcept;
void forget_thunk_definitions();

}  // namespace cudump
