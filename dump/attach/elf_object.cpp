#include "dump/attach/elf_object.h"

#include <algorithm>

#include "dark_api/memory_map.h"
#include "processor.h"

namespace cudump {

std::vector<ElfObject> ElfObject::loaded() {
  std::vector<ElfObject> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* list) noexcept {
        static_cast<std::vector<ElfObject>*>(list)->emplace_back(*info);
        return 0;
      },
      &objects);
  return objects;
}

namespace {

struct Counts {
  unsigned long long loads = 0, unloads = 0;
};

// Of all namespaces.
Counts loader_counts() {
  Counts counts;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* result) {
        *static_cast<Counts*>(result) = {info->dlpi_adds, info->dlpi_subs};
        return 1;
      },
      &counts);
  return counts;
}

}  // namespace

unsigned long long ElfObject::generation() {
  const auto [loads, unloads] = loader_counts();
  return loads << 32 ^ unloads;
}

bool ElfObject::has_other_namespaces(size_t own) {
  const auto [loads, unloads] = loader_counts();
  return loads - unloads != own;
}

ElfObject::ElfObject(const dl_phdr_info& info) : path_(info.dlpi_name), base_(info.dlpi_addr) {
  const Elf64_Dyn* dynamic = nullptr;
  for (const Elf64_Phdr& segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    if (segment.p_type == PT_DYNAMIC) dynamic = reinterpret_cast<const Elf64_Dyn*>(base_ + segment.p_vaddr);
    if (segment.p_type != PT_LOAD) continue;
    start_ = std::min(start_, base_ + segment.p_vaddr);
    end_ = std::max(end_, base_ + segment.p_vaddr + segment.p_memsz);
  }
  uintptr_t table = 0, plt_table = 0;
  size_t size = 0, plt_size = 0, relative = 0;
  for (; dynamic && dynamic->d_tag != DT_NULL; ++dynamic) {
    const uintptr_t value = dynamic->d_un.d_val;
    // The loader has added the base to these, unless the section is read-only.
    const uintptr_t address = contains(value) ? value : base_ + value;
    switch (dynamic->d_tag) {
      case DT_SYMTAB: symbols_ = reinterpret_cast<Elf64_Sym*>(address); break;
      case DT_STRTAB: strings_ = reinterpret_cast<const char*>(address); break;
      case DT_HASH: hash_ = reinterpret_cast<const uint32_t*>(address); break;
      case DT_GNU_HASH: gnu_hash_ = reinterpret_cast<const uint32_t*>(address); break;
      case DT_SONAME: soname_ = value; break;
      case DT_RELA: table = address; break;
      case DT_RELASZ: size = value; break;
      case DT_RELACOUNT: relative = value; break;
      case DT_JMPREL: plt_table = address; break;
      case DT_PLTRELSZ: plt_size = value; break;
      default: break;
    }
  }
  // Relative relocations come first, can be millions, and name no symbol.
  relocations_ = std::span(reinterpret_cast<const Elf64_Rela*>(table), size / sizeof(Elf64_Rela));
  relocations_ = relocations_.subspan(std::min(relative, relocations_.size()));
  plt_relocations_ = {reinterpret_cast<const Elf64_Rela*>(plt_table), plt_size / sizeof(Elf64_Rela)};
}

std::span<Elf64_Sym> ElfObject::symbols() const {
  if (!symbols_ || !strings_) return {};
  if (!gnu_hash_) return {symbols_, hash_ ? hash_[1] : 0};
  // The table has no count: the chain that starts last ends at the last symbol.
  const uint32_t bucket_count = gnu_hash_[0], first = gnu_hash_[1], bloom_words = gnu_hash_[2];
  const std::span buckets(gnu_hash_ + 4 + 2 * bloom_words, bucket_count);
  const uint32_t last = buckets.empty() ? 0 : *std::max_element(buckets.begin(), buckets.end());
  if (last < first) return {};
  return {symbols_ + first, end_of_chain(last) - first};
}

uint32_t ElfObject::end_of_chain(uint32_t symbol) const {
  const uint32_t* chain = gnu_hash_ + 4 + 2 * gnu_hash_[2] + gnu_hash_[0];
  while ((chain[symbol - gnu_hash_[1]] & 1) == 0) ++symbol;
  return symbol + 1;
}

Elf64_Sym* ElfObject::find_definition(std::string_view name) const {
  std::span<Elf64_Sym> candidates;
  if (gnu_hash_ && symbols_ && gnu_hash_[0] != 0) {
    // Every process asks this of every library, and some have a hundred thousand symbols.
    uint32_t hash = 5381;
    for (const char c : name) hash = hash * 33 + static_cast<uint8_t>(c);
    const uint32_t* buckets = gnu_hash_ + 4 + 2 * gnu_hash_[2];
    const uint32_t first = buckets[hash % gnu_hash_[0]];
    if (first != 0) candidates = {symbols_ + first, end_of_chain(first) - first};
  } else {
    candidates = symbols();
  }
  for (Elf64_Sym& symbol : candidates)
    if (symbol.st_shndx != SHN_UNDEF && name_of(symbol) == name) return &symbol;
  return nullptr;
}

std::vector<ElfObject::Binding> ElfObject::bindings() const {
  std::vector<Binding> found;
  for (const auto& table : {relocations_, plt_relocations_})
    for (const Elf64_Rela& relocation : table)
      if (processor::binds_address(ELF64_R_TYPE(relocation.r_info)) && relocation.r_addend == 0 &&
          relocation.r_offset % sizeof(uintptr_t) == 0)
        found.push_back({reinterpret_cast<uintptr_t*>(base_ + relocation.r_offset),
                         name_of(symbols_[ELF64_R_SYM(relocation.r_info)])});
  return found;
}

Result<> ElfObject::redirect(Elf64_Sym& definition, uintptr_t replacement, std::span<const ElfObject> users) const {
  // The loader adds the base, and the sum wraps around.
  std::vector<MemoryMap::Change> changes{{&definition.st_value, replacement - base_}};
  for (const ElfObject& user : users)
    for (const auto& [word, name] : user.bindings())
      if (*word == base_ + definition.st_value && name == name_of(definition)) changes.push_back({word, replacement});
  return MemoryMap::read().and_then([&](const MemoryMap& memory) { return memory.apply(changes); });
}

}  // namespace cudump
