#pragma once

#include <gelf.h>

#include <optional>
#include <unordered_map>
#include <vector>

#include "base/files.h"
#include "debug_info/address_ranges.h"

namespace cudump {

// A program, library or debug file on the disk, or a cubin in memory.
class ElfFile {
 public:
  // Null if it is not a regular file in ELF format.
  static std::unique_ptr<ElfFile> open(const std::filesystem::path& path);
  static std::unique_ptr<ElfFile> of_bytes(std::string bytes);
  static std::string_view build_id_of(Elf* elf);

  explicit ElfFile(int descriptor) : descriptor_(descriptor) {}

  Elf* elf() const { return elf_.get(); }
  std::string_view build_id() const { return build_id_of(elf()); }
  // As a debug link states it.
  uint32_t checksum() const;
  // The symbol of the function that holds an address, or null. Never one that is merely the nearest.
  const char* symbol_at(uint64_t address);
  // Of the functions with this symbol, which may be several if they are static.
  std::vector<uint64_t> addresses_of(std::string_view symbol);
  bool has_section(std::string_view name) const;

 private:
  Descriptor descriptor_;
  std::string bytes_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  std::optional<AddressRanges<const char*>> symbols_;
  std::optional<std::unordered_multimap<std::string_view, uint64_t>> addresses_;
};

}  // namespace cudump
