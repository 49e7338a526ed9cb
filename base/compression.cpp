#include "base/compression.h"

#include <zstd.h>

#include <array>
#include <atomic>
#include <memory>

namespace cudump {

Compressor::Compressor(int level) : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!context_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
}

std::string_view Compressor::compress(std::span<const std::string_view> parts) {
  // Below this, new statistics cost more than they save.
  constexpr size_t least_with_own_statistics = 256;
  size_t size = 0, bound = ZSTD_compressBound(0);
  for (const std::string_view part : parts) {
    size += part.size();
    bound += ZSTD_compressBound(part.size());
  }
  if (bound > room_) frame_ = std::make_unique_for_overwrite<char[]>(bound);
  room_ = std::max(room_, bound);
  ZSTD_CCtx_reset(context_.get(), ZSTD_reset_session_only);
  ZSTD_CCtx_setPledgedSrcSize(context_.get(), size);
  ZSTD_outBuffer out{frame_.get(), room_, 0};
  for (const std::string_view& part : parts) {
    ZSTD_inBuffer in{part.data(), part.size(), 0};
    const ZSTD_EndDirective then = &part == &parts.back()                    ? ZSTD_e_end
                                   : part.size() < least_with_own_statistics ? ZSTD_e_continue
                                                                             : ZSTD_e_flush;
    if (ZSTD_isError(ZSTD_compressStream2(context_.get(), &out, &in, then))) throw std::bad_alloc();
  }
  return {frame_.get(), out.pos};
}

std::string compress(std::string_view bytes) {
  return std::string(Compressor(ZSTD_CLEVEL_DEFAULT).compress({&bytes, 1}));
}

Result<size_t> decompressed_size(std::string_view frame, size_t limit) {
  // No frame expands further than this, so a false size cannot make a small file take much memory.
  constexpr size_t best_ratio = 1 << 15;
  const unsigned long long size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > limit || size / best_ratio > frame.size()) return fail("a compressed block has no valid size");
  return size;
}

Result<> decompress_into(std::span<char> bytes, std::string_view frame) {
  // A new context asks the processor what it can do, which is slow in a virtual machine.
  static constinit std::array<std::atomic<ZSTD_DCtx*>, 8> idle{};
  ZSTD_DCtx* context = nullptr;
  for (auto place = idle.begin(); !context && place != idle.end(); ++place) context = place->exchange(nullptr);
  if (!context) context = ZSTD_createDCtx();
  if (!context) throw std::bad_alloc();
  const size_t made = ZSTD_decompressDCtx(context, bytes.data(), bytes.size(), frame.data(), frame.size());
  for (auto place = idle.begin(); context && place != idle.end(); ++place) context = place->exchange(context);
  ZSTD_freeDCtx(context);
  if (ZSTD_isError(made)) return fail("a compressed block is damaged: {}", ZSTD_getErrorName(made));
  return {};
}

Result<std::string> decompress(std::string_view frame, size_t limit) {
  const Result<size_t> size = decompressed_size(frame, limit);
  CUDUMP_TRY(size);
  std::string bytes(*size, '\0');
  CUDUMP_TRY(decompress_into(bytes, frame));
  return bytes;
}

}  // namespace cudump
