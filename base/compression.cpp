#include "base/compression.h"

#include <zstd.h>

#include <memory>

namespace cudump {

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
