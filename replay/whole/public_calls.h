#pragma once

#include "trace/read/run.h"

namespace cudump::replay {

// The calls of a process that a replay makes again. Left out are those of other APIs, those made inside a public call,
// and those that did nothing: look-ups, probes, refusals for lack of memory, and repeats of queries. Where an export
// table gave a context, a module or a kernel, the public call that does so stands in its place.
std::unique_ptr<CallSource> public_calls(Run& run, const Process& process);

}  // namespace cudump::replay
