// What the generator makes of declarations/export_tables.h.
#pragma once

#include <export_tables.h>

#include <span>

#include "trace/calls/process.h"

namespace cudump {

struct KnownSlot {
  const ExportTable* table;
  size_t index;
  FunctionId function;
};

std::span<const ExportTable* const> known_tables();
std::span<const KnownSlot> known_slots();

}  // namespace cudump
