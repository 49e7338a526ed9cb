// What only this machine can tell of a process, and so goes into an epilogue before the trace leaves it.
#pragma once

#include "analysis/stacks/resolver.h"
#include "trace/read/run_layouts.h"

namespace cudump {

// The names of its native frames, the layouts of its kernels, and the page of its breadcrumbs, unless the trace has
// them.
void add_keepsakes(Epilogue& epilogue, const Process& process, Resolver& resolver, RunLayouts& layouts);

}  // namespace cudump
