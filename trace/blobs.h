#pragma once

#include "trace/trace_files.h"

namespace cudump {

// Schemas, module images and captured memory are stored once, named by their content.
constexpr size_t max_blob_size = size_t{4} << 30;

// 32 hex digits.
std::string content_hash(std::string_view bytes);
bool is_content_hash(std::string_view text);

std::filesystem::path blob_path(const std::filesystem::path& trace, std::string_view hash);
bool has_blob(const std::filesystem::path& trace, std::string_view hash);
// `frame` is what compress() has made of the bytes.
Result<> store_compressed_blob(const std::filesystem::path& trace, std::string_view hash, std::string_view frame);
Result<> store_blob(const std::filesystem::path& trace, std::string_view hash, std::string_view bytes);
// The name of its file, compressed or not. Empty if the trace lacks it.
std::filesystem::path find_blob(const TraceFiles& files, std::string_view hash);
// Fails if the blob is missing or is not what its name says.
Result<FileBytes> load_blob(const TraceFiles& files, std::string_view hash);
Result<> compress_blob(const std::filesystem::path& trace, std::string_view hash);

// One zstd frame, with its size and checksum.
std::string compress(std::string_view bytes);
Result<std::string> decompress(std::string_view frame, size_t limit);

}  // namespace cudump
