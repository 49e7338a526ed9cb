#pragma once

#include <functional>
#include <optional>

#include "trace/calls/process.h"

namespace cudump {

struct Slot {
  std::string name;  // {TABLE}::index
  std::optional<FunctionId> declared;
  void* target;
};

// Replaces each function of an export table with what `wrap` gives for it. It must be done in place: the runtime
// refuses a copy of a table. An error says why the table stays as it is.
Result<> wrap_table(const void* table, std::string_view id, const std::function<void*(const Slot&)>& wrap);

// On any driver.
bool is_never_wrapped(std::string_view id);

}  // namespace cudump
