// Splits a stored image into its pieces of code, without unpacking them.
#pragma once

#include <string>
#include <vector>

#include "modules/format.h"

namespace cudump::modules {

enum class Packing { plain, lz4, zstd, obfuscated };
const char* packing_name(Packing packing);

struct Entry {
  Format format = Format::unknown;  // elf, ptx, lto_ir, tile_ir or unknown.
  int architecture = 0;
  char suffix = 0;              // The letter of sm_90a or sm_100f.
  bool has_debug_info = false;  // A cubin with DWARF, as from nvcc -G.
  Packing packing = Packing::plain;
  uint64_t unpacked_size = 0;                       // As declared.
  uint64_t part_start = 0, part_size = UINT64_MAX;  // Of the unpacked bytes, where entries are packed together.
  std::string_view payload;
  std::string_view source_name;  // Any bytes that the compiler, or anyone else, put there.
  std::string problem;           // Set for bytes that are no sound entry; the payload is then those bytes.

  // Such as "sm_90a". Empty if unknown.
  std::string target() const;
};

constexpr size_t max_entries = 1 << 20;

struct Contents {
  size_t fatbins = 0;
  std::vector<Entry> entries;  // Views of the blob.
};

// The blob is a cubin, PTX, or a row of fatbins with any zeros between them.
// Damage becomes an entry with a problem, and reading goes on at the next fatbin.
Contents list_entries(std::string_view blob);

}  // namespace cudump::modules
