#pragma once

#include <filesystem>
#include <optional>

#include "trace/calls/job.h"

namespace cudump {

// The names of things in a trace folder.
constexpr std::string_view marker_file = "cudump-trace";
constexpr std::string_view marker_prefix = "cudump trace format ";
constexpr std::string_view process_prefix = "process-";
constexpr std::string_view rank_infix = ".rank";
constexpr std::string_view blobs_folder = "blobs";
constexpr std::string_view ranks_folder = "ranks";
constexpr std::string_view size_prefix = "size-";
constexpr std::string_view epilogue_prefix = "epilogue-";
constexpr std::string_view gpu_core_prefix = "gpu-core-";
// In the folder of a process. Its segments are named in segment.h.
constexpr std::string_view buffer_file = "buffer";

// What the name of a process's folder tells, so that a reader of a large job need not open each.
std::optional<uint32_t> rank_of_folder(std::string_view name);
bool is_folder_of_host(std::string_view name, std::string_view host);

// The driver's dump of a process.
std::string gpu_core_file(std::string_view host, uint32_t pid);

// Text that is safe in a file name and in a shell: at most 64 letters, digits, dots, dashes and underscores.
std::string file_label(std::string_view text);

}  // namespace cudump
