// What the generator emits for each function, and the one routine that records a call.
#pragma once

#include <atomic>
#include <span>

#include "formatters/call_formatter.h"
#include "trace/calls/process.h"

namespace cudump {

class RawCall;

// Keeps the tracer's own state in step with a call, whether or not the call is recorded.
using Hook = void (*)(void* args, bool succeeded);
constexpr size_t no_status = SIZE_MAX;

struct Wrapper {
  FunctionId id;
  const CallFormatter* formatter;
  // Makes the real call and stores its result in the arguments. True if it succeeded.
  bool (*forward)(void* args, void* target);
  Hook before, after;
  size_t status_offset;  // of the error code in the arguments
  const char* name;
  const char* family;
  // An exported function has an entry of its own type. An export-table slot is entered through a thunk.
  void* (*entry)();
  void (*slot_entry)(RawCall& call);
  // Of a query whose times are sampled: a hash of what it has written, once it has succeeded.
  uint64_t (*answer)(const void* args);
  bool polls;
};

template <auto function>
void* address_of() {
  return reinterpret_cast<void*>(function);
}

// Where a wrapper's calls go.
struct Route {
  void* target = nullptr;
  std::atomic<bool> bypass = false;
  bool filtered_out = false;
  bool is_overridden = false;  // as its formatter says
  uint64_t injections = 0;

  bool bypassed() const { return bypass.load(std::memory_order_relaxed); }
};

struct TracedApi {
  const char* name;
  const char* libraries;  // globs, separated by spaces
  const char* symbols;
  int major_version;  // of the headers, or -1 if every version has the same signatures
  bool optional;
};

// Both by function id.
[[gnu::visibility("hidden")]] extern Route routes[];
std::span<const Wrapper* const> wrappers();
std::span<const TracedApi> traced_apis();

// A thunk into a library's second copy leaves its target here, and goes on to the entry that all copies share.
struct Detour {
  const Route* route = nullptr;
  void* target = nullptr;
};
extern constinit thread_local Detour detour __attribute__((tls_model("initial-exec")));

inline void* take_target(const Route& route) {
  if (detour.route != &route) [[likely]]
    return route.target;
  return std::exchange(detour, {}).target;
}

void intercept(const Wrapper& wrapper, void* args, void* target);

}  // namespace cudump
