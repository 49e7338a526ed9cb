// The fixed structures of module images, and reads that stay inside their bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/numbers.h"

namespace cudump::modules {

enum class Format { unknown, wrapper, fatbin, elf, lto_ir, tile_ir, ptx };

// Goes by the magic number. Whatever has none and starts like text counts as PTX.
Format format_of(std::string_view bytes);
const char* format_name(Format format);

struct Wrapper {
  uint32_t magic;
  uint32_t version;
  const char* fatbin;
  const char* prelink_fatbins;  // In version 2, an array of pointers that ends with NULL.
};

struct FatbinHeader {
  static constexpr std::string_view signature{"\x50\xED\x55\xBA\x01\x00\x10\x00", 8};

  uint32_t magic;
  uint16_t version;
  uint16_t header_size;
  uint64_t body_size;
};

struct EntryHeader {
  static constexpr uint16_t ptx_kind = 1, elf_kind = 2, lto_ir_kind = 8, tile_ir_kind = 0x80;
  // Several entries, packed as one. Behind its header are their count, a size, and then their headers, in each of which
  // `header_size` is the entry's place in the unpacked bytes.
  static constexpr uint16_t joined_kind = 0x100;
  static constexpr uint64_t debug_flag = 0x2;
  static constexpr uint64_t lz4_flag = 0x2000, zstd_flag = 0x8000, obfuscated_flag = 0x10000;
  static constexpr uint64_t specific_flag = 0x100000, family_flag = 0x200000;

  uint16_t kind;
  uint16_t version;
  uint32_t header_size;
  uint64_t payload_size;  // With padding.
  uint32_t compressed_size;
  uint32_t options_offset;
  uint32_t code_version;
  uint32_t architecture;
  uint32_t name_offset;
  uint32_t name_size;
  uint64_t flags;
  uint64_t obfuscation_key;
  uint64_t unpacked_size;
};
static_assert(sizeof(EntryHeader) == 64);

inline std::optional<std::string_view> slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) return std::nullopt;
  return bytes.substr(offset, size);
}

template <class T>
std::optional<T> read_at(std::string_view bytes, uint64_t offset = 0) {
  if (!slice(bytes, offset, sizeof(T))) return std::nullopt;
  return load<T>(&bytes[offset]);
}

}  // namespace cudump::modules
