#pragma once

#include <cstddef>

namespace cudump {

// How many of `size` bytes at `address` can be read without a fault.
// Free for the live part of this thread's stack and for the heap, where most arguments are; else a system call.
size_t readable_prefix(const void* address, size_t size);

inline bool is_readable(const void* address, size_t size) { return readable_prefix(address, size) == size; }

// The length of a string of at most `limit` bytes, or of the part of it that can be read.
size_t readable_string_length(const char* text, size_t limit);

// True if all `size` bytes are in the live part of this thread's stack.
bool is_on_stack(const void* address, size_t size);

}  // namespace cudump
