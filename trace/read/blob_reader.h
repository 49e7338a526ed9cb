#pragma once

#include "trace/format/blobs.h"
#include "trace/read/files/trace_files.h"

namespace cudump {

// The name of its file, compressed or not. Empty if the trace lacks it.
std::filesystem::path find_blob(const TraceFiles& files, std::string_view hash);
// Fails if the blob is missing or is not what its name says.
Result<FileBytes> load_blob(const TraceFiles& files, std::string_view hash);

}  // namespace cudump
