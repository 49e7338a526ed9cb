#pragma once

#include "formatters/value_writer.h"

namespace cudump {

// The formatters of one function, with the type of its Args erased.
struct CallFormatter {
  // Every argument in order, with no pointer followed that the driver may yet refuse.
  void (*before)(ValueWriter& out, void* args);
  // The result, then each argument that has more to show, behind its index.
  void (*after)(ValueWriter& out, const void* args);
};

// By function id.
extern const CallFormatter* const call_formatters[];

}  // namespace cudump
