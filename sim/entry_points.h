#pragma once

#include <span>

namespace cudump::sim {

// One spelling of a function, as cuGetProcAddress knows it.
struct EntryPoint {
  const char* name;  // Without a suffix.
  int version;       // The lowest CUDA version that resolves to it.
  bool per_thread;
  void* address;
};

// Generated from the CUDA headers.
std::span<const EntryPoint> entry_points();

}  // namespace cudump::sim
