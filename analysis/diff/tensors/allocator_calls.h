#pragma once

#include "analysis/diff/side.h"

namespace cudump::diff {

// Takes out the calls by which caching allocators get and give back memory, and the recordings of events that are only
// polled. Gives their number.
size_t remove_allocator_calls(SideProcess& process, const model::CachedMemory& cached, const Subjects& subjects);

}  // namespace cudump::diff
