// The effects of the call in hand, for options that act on them while the program runs.
#pragma once

#include "dump/record/wrapper.h"
#include "trace/effects/effects.h"

namespace cudump {

// A process of which only the driver's schema is known. Never destroyed: calls come from destructors at exit.
const Process& described_process();

using LiveVisitor = std::function<void(const Call& call, const ResolvedEffect& effect)>;
// For a function of that schema. Unless it has `succeeded`, the call is formatted as one that failed, which follows
// each pointer with a check. `visit` runs under the state lock.
void for_each_live_effect(const Wrapper& wrapper, void* args, bool succeeded, const LiveVisitor& visit);

}  // namespace cudump
