// --stacks: tags calls with the native stacks that made them.
#pragma once

#include <cstdint>
#include <unordered_map>

namespace cudump {

class Watcher;
struct Tags;

// What a lane has seen, so that a stack that comes again takes no lock.
struct StackCache {
  std::unordered_map<uint64_t, uint64_t> ids;  // by fingerprint
  bool in_use = false;                         // a signal handler may make a call in the middle of a look-up
};

void tag_with_stack(Tags& tags) noexcept;

// The id of the program or library that holds some memory in use, or 0. It needs the state lock.
uint64_t define_object_around(const void* memory);

// Never destroyed.
Watcher* make_stack_watcher();
// A library is starting, perhaps where another was.
void note_library_start() noexcept;

}  // namespace cudump
