#pragma once

#include <filesystem>
#include <string>

namespace cudump {

// Schemas, module images and captured memory are stored once, named by their content.
constexpr size_t max_blob_size = size_t{4} << 30;

// XXH3.
uint64_t hash_of(std::string_view bytes, uint64_t seed = 0);
// 32 hex digits.
std::string content_hash(std::string_view bytes);
bool is_content_hash(std::string_view text);

std::filesystem::path blob_path(const std::filesystem::path& trace, std::string_view hash);
std::filesystem::path compressed_blob_path(const std::filesystem::path& trace, std::string_view hash);
}  // namespace cudump
