#include "trace/format/blobs.h"

#include <xxhash.h>

#include "trace/format/folder.h"

namespace cudump {

uint64_t hash_of(std::string_view bytes, uint64_t seed) {
  return seed == 0 ? XXH3_64bits(bytes.data(), bytes.size())
                   : XXH3_64bits(bytes.data(), bytes.size()) ^ XXH3_64bits(&seed, sizeof seed);
}

std::string content_hash(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

bool is_content_hash(std::string_view text) {
  return text.size() == 32 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::filesystem::path blob_path(const std::filesystem::path& trace, std::string_view hash) {
  return trace / blobs_folder / hash;
}

std::filesystem::path compressed_blob_path(const std::filesystem::path& trace, std::string_view hash) {
  return blob_path(trace, hash) += ".zst";
}

}  // namespace cudump
