// What the generated code of an optional API calls.
#pragma once

#include "dump/apis.h"
#include "dump/hooks.h"
#include "dump/runtime_kernels.h"
#include "dump/scalars.h"
#include "formatters/by_hand.h"

namespace cudump {

// Ids are given in order.
void add_wrapper(OptionalWrappers& list, const char* name, const char* family, void* entry,
                 decltype(Wrapper::forward) forward, decltype(CallFormatter::before) write_before,
                 decltype(CallFormatter::after) write_after, size_t status_offset, Hook before, Hook after);
void enter_optional(FunctionId id, void* args);

// The methods of ValueWriter by the same names, as calls.
namespace outlined {
void scalar(ValueWriter& out, Kind kind, uint64_t bits);
void typed(ValueWriter& out, Kind kind, TypeId type, uint64_t bits);
void signed_int(ValueWriter& out, int64_t value);
void unsigned_int(ValueWriter& out, uint64_t value);
void unread(ValueWriter& out, const volatile void* pointer);
void index(ValueWriter& out, uint8_t index);
}  // namespace outlined

}  // namespace cudump
