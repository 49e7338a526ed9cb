#include "trace/blobs.h"

#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

#include "trace/folder.h"
#include "trace/text.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

fs::path compressed_path(const fs::path& trace, std::string_view hash) { return blob_path(trace, hash) += ".zst"; }

}  // namespace

std::string content_hash(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

bool is_content_hash(std::string_view text) {
  return text.size() == 32 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

fs::path blob_path(const fs::path& trace, std::string_view hash) { return trace / blobs_folder / hash; }

Result<> store_blob(const fs::path& trace, std::string_view hash, std::string_view bytes) {
  if (access(blob_path(trace, hash).c_str(), F_OK) == 0) return {};
  mkdir((trace / blobs_folder).c_str(), 0700);
  return write_file(blob_path(trace, hash), bytes, Existing::keep);
}

bool has_blob(const fs::path& trace, std::string_view hash) {
  return access(compressed_path(trace, hash).c_str(), F_OK) == 0 || access(blob_path(trace, hash).c_str(), F_OK) == 0;
}

Result<> store_compressed_blob(const fs::path& trace, std::string_view hash, std::string_view frame) {
  mkdir((trace / blobs_folder).c_str(), 0700);
  return write_file(compressed_path(trace, hash), frame, Existing::keep);
}

fs::path find_blob(const TraceFiles& files, std::string_view hash) {
  for (const fs::path& name : {blob_path("", hash), compressed_path("", hash)})
    if (is_content_hash(hash) && files.has(name)) return name;
  return {};
}

Result<FileBytes> load_blob(const TraceFiles& files, std::string_view hash) {
  if (!is_content_hash(hash)) return fail("\"{}\" is not the name of a blob", printable(hash));
  auto blob = files.read(blob_path("", hash));
  if (!blob) {
    const auto frame = files.read(compressed_path("", hash));
    if (!frame) return blob;
    blob = decompress(frame->bytes, max_blob_size).map(FileBytes::owning);
  }
  if (!blob || content_hash(blob->bytes) != hash) return fail("{}/{} is cut or damaged", blobs_folder, hash);
  return blob;
}

Result<> compress_blob(const fs::path& trace, std::string_view hash) {
  if (!is_content_hash(hash)) return {};
  const auto blob = map_file(blob_path(trace, hash));
  if (!blob) return {};  // compressed already
  auto written = write_file(compressed_path(trace, hash), compress(blob->bytes));
  if (written) unlink(blob_path(trace, hash).c_str());
  return written;
}

std::string compress(std::string_view bytes) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size)) throw std::bad_alloc();
  frame.resize(size);
  return frame;
}

Result<std::string> decompress(std::string_view frame, size_t limit) {
  // No frame expands further than this, so a false size cannot make a small file take much memory.
  constexpr size_t best_ratio = 1 << 15;
  const unsigned long long size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > limit || size / best_ratio > frame.size()) return fail("a compressed block has no valid size");
  std::string bytes(size, '\0');
  const size_t made = ZSTD_decompress(bytes.data(), bytes.size(), frame.data(), frame.size());
  if (ZSTD_isError(made)) return fail("a compressed block is damaged: {}", ZSTD_getErrorName(made));
  return bytes;
}

}  // namespace cudump
