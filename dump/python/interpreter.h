// The CPython of this process, and where its version keeps things. Nothing here takes the GIL.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>

#include "base/numbers.h"

namespace cudump {
class ElfObject;
}

namespace cudump::python {

constexpr int16_t no_c_frame = -1;

// Offsets in bytes. They do not change within a minor version.
struct Layout {
  int minor;
  bool is_free_threaded;
  // In a thread's state. Where `in_c_frame` is set, that word points to a struct which has the frame there.
  uint16_t top;
  int16_t in_c_frame;
  // In a frame. Its position is the address of an instruction, or in 3.10 the number of one.
  uint16_t previous, code, position;
  // In a code object.
  uint16_t file, name, first_line, line_table, instructions;
  // The size of the head of a string that is ASCII, and of any other.
  uint16_t ascii_head, text_head;

  // Of every object, up to and including its type.
  size_t head() const { return is_free_threaded ? 32 : 16; }
  uint64_t position_mask() const { return minor == 10 ? UINT32_MAX : UINT64_MAX; }
};

struct Interpreter {
  Layout layout;
  const char* (*state_of_thread)();
  int (*is_finalizing)();
  const void* code_type;
  bool may_be_unloaded;
  uintptr_t library_start;

  // The calling thread's innermost frame. Null if it has none, or the interpreter is shutting down and frees them.
  const char* top_frame() const {
    if (may_be_unloaded && !is_still_loaded()) [[unlikely]]
      return nullptr;
    const char* const state = state_of_thread();
    if (!state || is_finalizing() != 0) [[unlikely]]
      return nullptr;
    const char* const top = load<const char*>(state + layout.top);
    return top && layout.in_c_frame != no_c_frame ? load<const char*>(top + layout.in_c_frame) : top;
  }
  bool is_still_loaded() const;
};

// Null while the process has none that is understood.
extern constinit std::atomic<const Interpreter*> interpreter;

// Whenever the loaded libraries have changed. Needs the state lock.
void note_libraries(std::span<const ElfObject> objects, bool is_first_look);
// Its memory is not what its version says. Needs the state lock.
void give_up();

}  // namespace cudump::python
