// What the generated code of an optional API calls.
#pragma once

#include "dump/attach/apis.h"
#include "dump/attach/hooks.h"
#include "dump/libraries/runtime_kernels.h"
#include "dump/libraries/scalars.h"
#include "formatters/by_hand.h"

namespace cudump {

// Ids are given in order.
void add_wrapper(OptionalWrappers& list, const char* name, const char* family, void* entry,
                 decltype(Wrapper::forward) forward, std::span<const ArgumentFormatter> formatters,
                 CallFormatter::Code code, size_t status_offset, Hook before, Hook after);
void enter_optional(FunctionId id, void* args);

}  // namespace cudump
