#pragma once

#include <cstddef>

namespace cudump {

// True if all `size` bytes are in the live part of this thread's stack.
bool is_on_stack(const void* address, size_t size);

}  // namespace cudump
