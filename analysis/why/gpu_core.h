// The driver's core dumps, which are ELF files that cudacoredump.h in the toolkit describes.
#pragma once

#include "trace/calls/stack.h"
#include "trace/read/files/trace_files.h"

namespace cudump::why {

// Of the faulting instruction: its function's symbol, and its line if the code has any. Nothing if there is no dump.
std::optional<Result<SourcePlace>> place_in_core_dump(const TraceFiles& files, const Process& process);

}  // namespace cudump::why
