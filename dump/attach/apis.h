// The core APIs are always traced, and the optional ones if CUDUMP_API names them. wrappers() and traced_apis() join
// the two.
#pragma once

#include <deque>

#include "dump/record/wrapper.h"

namespace cudump {

// Made at run time, and only if an optional API is selected: as data they would slow the start of every process.
struct OptionalWrapper {
  Wrapper wrapper;
  CallFormatter formatter;
  void* entry;
};
using OptionalWrappers = std::deque<OptionalWrapper>;

// Generated.
std::span<const Wrapper* const> core_wrappers();
std::span<const TracedApi> core_apis();
void describe_optional_functions(OptionalWrappers& list);
void describe_optional_apis(std::vector<TracedApi>& list);

bool is_selected(std::string_view api) noexcept;
// Its function ids are those of wrappers().
std::string_view recorded_schema_text();
// What the program calls in place of an exported function.
void* entry_of(const Wrapper& wrapper);

}  // namespace cudump
