// Makes the folders and blobs of a trace.
#pragma once

#include "base/result.h"
#include "trace/format/blobs.h"
#include "trace/format/folder.h"

namespace cudump {

// Starts a trace in a folder that is new or empty.
Result<> create_trace_folder(const std::filesystem::path& folder);
// The same, but a folder that already is a trace is joined.
Result<> join_trace_folder(const std::filesystem::path& folder);
// Makes a folder of its own for one process.
Result<std::filesystem::path> create_process_folder(const std::filesystem::path& trace, std::string_view host, int pid,
                                                    std::optional<uint32_t> rank = {});
// In a trace that the user has made writable for all, so is all that it holds: the program may become another user.
void inherit_access(const std::filesystem::path& path);

bool has_blob(const std::filesystem::path& trace, std::string_view hash);
// `frame` is what compress() has made of the bytes.
Result<> store_compressed_blob(const std::filesystem::path& trace, std::string_view hash, std::string_view frame);
Result<> store_blob(const std::filesystem::path& trace, std::string_view hash, std::string_view bytes);

}  // namespace cudump
