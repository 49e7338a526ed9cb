#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "base/result.h"

struct ZSTD_CCtx_s;

namespace cudump {

// Makes zstd frames, each with its size and checksum.
class Compressor {
 public:
  explicit Compressor(int level);
  // One frame of all the parts, each of which gets statistics of its own. It lives until the next is made.
  std::string_view compress(std::span<const std::string_view> parts);

 private:
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> context_;
  std::unique_ptr<char[]> frame_;
  size_t room_ = 0;
};

std::string compress(std::string_view bytes);
Result<std::string> decompress(std::string_view frame, size_t limit);
// The same in two steps, for memory that has not been cleared first.
Result<size_t> decompressed_size(std::string_view frame, size_t limit);
Result<> decompress_into(std::span<char> bytes, std::string_view frame);

}  // namespace cudump
