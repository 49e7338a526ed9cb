#pragma once

#include <gelf.h>

#include <optional>

#include "analysis/stacks/address_ranges.h"
#include "base/files.h"

namespace cudump {

// A program, library or debug file on the disk.
class ElfFile {
 public:
  // Null if it is not a regular file in ELF format.
  static std::unique_ptr<ElfFile> open(const std::filesystem::path& path);
  static std::string_view build_id_of(Elf* elf);

  explicit ElfFile(int descriptor) : descriptor_(descriptor) {}

  Elf* elf() const { return elf_.get(); }
  std::string_view build_id() const { return build_id_of(elf()); }
  // As a debug link states it.
  uint32_t checksum() const;
  // The symbol of the function that holds an address, or null. Never one that is merely the nearest.
  const char* symbol_at(uint64_t address);

 private:
  Descriptor descriptor_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  std::optional<AddressRanges<const char*>> symbols_;
};

}  // namespace cudump
