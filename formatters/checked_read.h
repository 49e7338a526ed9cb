#pragma once

#include <cstddef>
#include <cstdint>

namespace cudump {

// How many of `size` bytes at `address` can be read without a fault.
// Free for the live part of this thread's stack and for the heap, where most arguments are; else a system call.
size_t readable_prefix(const void* address, size_t size);

inline bool is_readable(const void* address, size_t size) { return readable_prefix(address, size) == size; }

// The length of a string of at most `limit` bytes, or of the part of it that can be read.
size_t readable_string_length(const char* text, size_t limit);

// The live part of this thread's stack: from the frame that this is in, upwards.
class LiveStack {
 public:
  [[gnu::always_inline]] LiveStack() : here_(reinterpret_cast<uintptr_t>(__builtin_frame_address(0))) {
    if (bounds.low == 0) [[unlikely]]
      find_bounds();
    // A coroutine has a stack of its own.
    top_ = here_ >= bounds.low ? bounds.high : 0;
  }

  bool holds(const void* address, size_t size) const {
    const auto start = reinterpret_cast<uintptr_t>(address);
    return start >= here_ && start < top_ && size <= top_ - start;
  }
  bool can_read(const void* address, size_t size) const {
    if (holds(address, size)) [[likely]]
      return true;
    return is_readable(address, size);
  }

 private:
  struct Bounds {
    uintptr_t low, high;
  };

  static void find_bounds();

  static inline constinit thread_local Bounds bounds __attribute__((tls_model("initial-exec"))){};
  uintptr_t here_, top_;
};

}  // namespace cudump
