#include "dump/elf_object.h"

#include <algorithm>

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

unsigned long long ElfObject::generation() {
  unsigned long long changes = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* count) {
        *static_cast<unsigned long long*>(count) = info->dlpi_adds + info->dlpi_subs;
        return 1;
      },
      &changes);
  return changes;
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
  uint32_t last = buckets.empty() ? 0 : *std::max_element(buckets.begin(), buckets.end());
  if (last < first) return {};
  for (const uint32_t* chain = buckets.data() + bucket_count; (chain[last - first] & 1) == 0;) ++last;
  return {symbols_ + first, last + 1 - first};
}

Elf64_Sym* ElfObject::find_definition(std::string_view name) const {
  for (Elf64_Sym& symbol : symbols())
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

}  // namespace cudump
