// The calling thread's stack, and the objects that its frames lie in. Nothing here allocates.
#pragma once

#include "trace/calls/stack.h"

namespace cudump {

struct Backtrace {
  std::array<uintptr_t, most_frames> room;
  size_t count = 0;
  bool cut = false;

  // Each is inside a calling instruction. The innermost is first, and cudump's own are left out.
  std::span<const uintptr_t> addresses() const { return std::span(room).first(count); }
};

// It ends with the first frame that has no unwind table.
void unwind(Backtrace& backtrace) noexcept;

struct LoadedCode {
  uintptr_t start = 0, end = 0, bias = 0;
  std::string_view loader_name;  // empty for the program
  std::string_view build_id;

  // For an address that this thread is using, so that its object cannot be unloaded meanwhile. Empty if it is in none.
  static LoadedCode around(uintptr_t address) noexcept;
  bool contains(uintptr_t address) const { return address >= start && address < end; }
};

}  // namespace cudump
