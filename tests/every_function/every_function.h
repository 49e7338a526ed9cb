// Made-up calls of every traced function. The generator writes the table.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "api/functions.h"
#include "replay/shapes/shapes.h"

namespace cudump::test {

using MakePointer = void* (*)(size_t size);

struct AnyFunction {
  Fn id;
  const char* name;
  // Gives the function's Args, in which counts and enums are one and handles are NULL.
  void* (*make_arguments)(MakePointer);

  // NULL unless the driver exports the function.
  auto caller() const { return replay::function_shapes[static_cast<size_t>(id)].call; }
};
extern const AnyFunction every_function[function_count];

// Zeros that end where an unmapped page starts. Each buffer is reused after more than any function's arguments.
inline void* ending_at_unmapped_page(size_t size) {
  static std::array<char*, 32> ends{};
  static size_t next = 0;
  constexpr size_t room = size_t{64} << 10;
  char*& end = ends[next++ % ends.size()];
  if (!end) {
    end =
        static_cast<char*>(mmap(nullptr, 2 * room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) + room;
    mprotect(end, room, PROT_NONE);
  }
  return std::memset(end - size, 0, size);
}

inline void* in_unmapped_page(size_t /*size*/) { return ending_at_unmapped_page(0); }
inline void* null_pointer(size_t /*size*/) { return nullptr; }

}  // namespace cudump::test
