#include "modules/unpack.h"

#include <lz4.h>
#include <zstd.h>

#include <new>

namespace cudump::modules {
namespace {

// The best that each codec can do. A larger claim is refused before anything is allocated.
constexpr uint64_t best_lz4_ratio = 255;
constexpr uint64_t best_zstd_ratio = 32768;

tl::expected<size_t, std::string> decompress_into(char* out, const Entry& entry) {
  if (entry.packing == Packing::zstd) {
    const size_t size = ZSTD_decompress(out, entry.unpacked_size, entry.payload.data(), entry.payload.size());
    if (ZSTD_isError(size))
      return tl::make_unexpected(std::string("the zstd data is damaged: ") + ZSTD_getErrorName(size));
    return size;
  }
  const int size = LZ4_decompress_safe(entry.payload.data(), out, static_cast<int>(entry.payload.size()),
                                       static_cast<int>(entry.unpacked_size));
  if (size < 0) return tl::make_unexpected("the LZ4 data is damaged");
  return size;
}

tl::expected<Unpacked, std::string> decompress(const Entry& entry) {
  const auto refuse = [&](const std::string& why) {
    return tl::make_unexpected("the entry declares " + std::to_string(entry.unpacked_size) + " unpacked bytes, " + why);
  };
  if (entry.unpacked_size > max_unpacked_size) return refuse("past the limit of 1 GiB");
  const uint64_t ratio = entry.packing == Packing::zstd ? best_zstd_ratio : best_lz4_ratio;
  if (entry.payload.size() > max_unpacked_size || entry.unpacked_size > entry.payload.size() * ratio) {
    return refuse("which " + std::to_string(entry.payload.size()) + " packed bytes cannot give");
  }
  // Not cleared, so that only the pages that the codec fills cost memory.
  std::unique_ptr<char[]> storage(new (std::nothrow) char[entry.unpacked_size]);
  if (!storage) return refuse("and there is no memory for them");
  const auto size = decompress_into(storage.get(), entry);
  if (!size) return tl::make_unexpected(size.error());
  if (*size != entry.unpacked_size) return refuse("but has " + std::to_string(*size));
  const std::string_view bytes(storage.get(), *size);
  return Unpacked{bytes, std::move(storage)};
}

}  // namespace

tl::expected<Unpacked, std::string> unpack(const Entry& entry) {
  if (!entry.problem.empty()) return tl::make_unexpected(entry.problem);
  if (entry.packing == Packing::obfuscated) return tl::make_unexpected("the entry is obfuscated");
  auto unpacked = entry.packing == Packing::plain ? Unpacked{entry.payload} : decompress(entry);
  if (unpacked && entry.part_size != UINT64_MAX) {
    const auto part = slice(unpacked->bytes, entry.part_start, entry.part_size);
    if (!part) return tl::make_unexpected("the entry lies outside those that it is packed with");
    unpacked->bytes = *part;
  }
  if (unpacked && entry.format == Format::ptx) {
    unpacked->bytes = unpacked->bytes.substr(0, unpacked->bytes.find_last_not_of('\0') + 1);
  }
  return unpacked;
}

}  // namespace cudump::modules
