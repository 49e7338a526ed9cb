#pragma once

#include <elfutils/libdw.h>

#include "debug_info/elf_file.h"
#include "formatters/render/stack_text.h"

namespace cudump {

// The DWARF of one file, which must outlive it.
class DebugInfo {
 public:
  // Null if the file has none.
  static std::unique_ptr<DebugInfo> of(const ElfFile& file);

  // What was inlined at an address, then the function that holds it. Names are mangled where the file has them so.
  std::vector<SourcePlace> places_at(uint64_t address);
  std::optional<Dwarf_Die> function_at(uint64_t address);
  // For a cubin, all of whose functions begin at 0.
  std::optional<Dwarf_Die> function_named(const std::string& symbol);

 private:
  struct Unit {
    Dwarf_Die lines, entries;  // they differ under -gsplit-dwarf
    std::optional<AddressRanges<Dwarf_Die>> functions;
  };

  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
  std::vector<Unit> units_;
  AddressRanges<size_t> unit_ranges_;  // Clang writes no .debug_aranges
  std::optional<std::unordered_map<std::string, Dwarf_Die>> by_name_;
};

}  // namespace cudump
