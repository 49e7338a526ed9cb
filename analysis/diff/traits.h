// What a comparison needs to know of a function. All of it follows from the function's effects.
#pragma once

#include "trace/format/schema.h"

namespace cudump::diff {

enum class Role : uint8_t {
  // The GPU's work:
  launch,
  copy,
  order,  // of work: events, waits and synchronising
  memory,
  // The program's own preparations:
  other,
  // What libraries do on the way to a launch:
  query,
  load,
  lookup,
};

constexpr bool is_work(Role role) { return role < Role::other; }

struct Traits {
  uint8_t effects = 0;  // that they follow from
  Role role = Role::query;
  bool runs_kernel = false;  // now, and not as a node of a graph
  bool records = false;      // an event
  bool manages_event = false;
  // It only makes a context current or asks which is, as each thread of a pool does for itself.
  bool prepares_thread = false;
  bool only_releases = false;    // it frees memory or destroys a handle
  bool only_winds_down = false;  // it waits or destroys a handle
  bool unknown_slot = false;
  bool only_asks = false;

  auto operator<=>(const Traits&) const = default;
};

Traits traits_of(const Function& function, const Schema& schema);

}  // namespace cudump::diff
