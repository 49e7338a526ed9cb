#pragma once

#include <link.h>

#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace cudump {

// A loaded program or library, as its dynamic section describes it.
class ElfObject {
 public:
  // Valid while the loader's lock is held, as it is in a library's initialiser.
  static std::vector<ElfObject> loaded();
  // Changes whenever something is loaded or unloaded.
  static unsigned long long generation();

  // True if the loader holds more objects than the `own` that loaded() can see.
  static bool has_other_namespaces(size_t own);

  explicit ElfObject(const dl_phdr_info& info);

  const char* path() const { return path_; }
  std::string_view soname() const { return strings_ && soname_ != 0 ? strings_ + soname_ : ""; }
  uintptr_t base() const { return base_; }
  uintptr_t start() const { return start_; }
  uintptr_t end() const { return end_; }
  bool contains(uintptr_t address) const { return address >= start_ && address < end_; }

  // Those that the loader can find by name.
  std::span<Elf64_Sym> symbols() const;
  std::string_view name_of(const Elf64_Sym& symbol) const { return strings_ + symbol.st_name; }
  Elf64_Sym* find_definition(std::string_view name) const;

  struct Binding {
    uintptr_t* word;
    std::string_view symbol;
  };
  // The words in which the loader stores the addresses of named symbols.
  std::vector<Binding> bindings() const;
  // From now on the loader hands out `replacement` for this definition, and `users` that are bound to it call that too.
  Result<> redirect(Elf64_Sym& definition, uintptr_t replacement, std::span<const ElfObject> users) const;

 private:
  // In the GNU hash table: the index after the last symbol of a chain.
  uint32_t end_of_chain(uint32_t symbol) const;

  const char* path_;
  uintptr_t base_, start_ = UINTPTR_MAX, end_ = 0;
  Elf64_Sym* symbols_ = nullptr;
  const char* strings_ = nullptr;
  size_t soname_ = 0;
  const uint32_t* hash_ = nullptr;
  const uint32_t* gnu_hash_ = nullptr;
  std::span<const Elf64_Rela> relocations_, plt_relocations_;
};

}  // namespace cudump
