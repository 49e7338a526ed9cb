#include "analysis/why/gpu_core.h"

#include <elfutils/libdw.h>
#include <gelf.h>

#include "modules/format.h"
#include "trace/format/folder.h"

namespace cudump::why {
namespace {

constexpr uint32_t relocated_image = SHT_LOUSER + 7;

// A table whose entries may tell the address of a faulting instruction.
struct FaultTable {
  uint32_t type;
  size_t is_valid_at, address_at;
};
constexpr std::array fault_tables{FaultTable{SHT_LOUSER + 11, 12, 16},  // of multiprocessors
                                  FaultTable{SHT_LOUSER + 14, 24, 0}};  // of warps

// libelf wants bytes that it may change.
class ElfCopy {
 public:
  explicit ElfCopy(std::string_view bytes) : bytes_(bytes) {
    elf_version(EV_CURRENT);
    elf_.reset(elf_memory(bytes_.data(), bytes_.size()));
  }
  Elf* get() const { return elf_.get(); }

  template <class Visit>
  void for_each_section(uint32_t type, const Visit& visit) const {
    GElf_Shdr header;
    for (Elf_Scn* section = elf_nextscn(get(), nullptr); section; section = elf_nextscn(get(), section))
      if (gelf_getshdr(section, &header) && header.sh_type == type)
        visit(header, modules::slice(bytes_, header.sh_offset, header.sh_size).value_or(""));
  }

 private:
  std::string bytes_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
};

std::optional<uint64_t> faulting_address(const ElfCopy& core) {
  std::optional<uint64_t> address;
  for (const FaultTable& table : fault_tables)
    core.for_each_section(table.type, [&](const GElf_Shdr& header, std::string_view entries) {
      for (; !address && header.sh_entsize != 0 && entries.size() >= header.sh_entsize;
           entries.remove_prefix(header.sh_entsize)) {
        const std::string_view entry = entries.substr(0, header.sh_entsize);
        if (modules::read_at<uint32_t>(entry, table.is_valid_at).value_or(0) != 0)
          address = modules::read_at<uint64_t>(entry, table.address_at);
      }
    });
  return address;
}

// A kernel's range holds those of the functions that only it calls, so the widest is taken.
std::string function_at(const ElfCopy& image, uint64_t address) {
  std::string name;
  uint64_t widest = 0;
  image.for_each_section(SHT_SYMTAB, [&](const GElf_Shdr& header, std::string_view symbols) {
    for (; const auto symbol = modules::read_at<Elf64_Sym>(symbols); symbols.remove_prefix(sizeof(Elf64_Sym))) {
      const bool holds = ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && address - symbol->st_value < symbol->st_size;
      const char* const text =
          holds && symbol->st_size > widest ? elf_strptr(image.get(), header.sh_link, symbol->st_name) : nullptr;
      if (!text) continue;
      name = text;
      widest = symbol->st_size;
    }
  });
  return name;
}

// -lineinfo gives line tables and no other DWARF.
SourcePlace line_at(const ElfCopy& image, uint64_t address) {
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(dwarf_begin_elf(image.get(), DWARF_C_READ, nullptr), dwarf_end);
  Dwarf_CU* unit = nullptr;
  Dwarf_Lines* lines = nullptr;
  size_t count = 0;
  for (Dwarf_Off at = 0;
       dwarf && dwarf_next_lines(dwarf.get(), at, &at, &unit, nullptr, nullptr, &lines, &count) == 0;) {
    Dwarf_Line* last = nullptr;
    for (size_t index = 0; index < count; ++index) {
      Dwarf_Addr start = 0;
      if (dwarf_lineaddr(dwarf_onesrcline(lines, index), &start) != 0 || start > address) break;
      last = dwarf_onesrcline(lines, index);
    }
    bool is_end = true;
    int line = 0;
    if (!last || dwarf_lineendsequence(last, &is_end) != 0 || is_end || dwarf_lineno(last, &line) != 0) continue;
    if (const char* file = dwarf_linesrc(last, nullptr, nullptr)) return {"", file, line};
  }
  return {};
}

Result<SourcePlace> place_in(std::string_view dump) {
  const ElfCopy core(dump);
  if (elf_kind(core.get()) != ELF_K_ELF) return fail("it is not an ELF file");
  const std::optional<uint64_t> address = faulting_address(core);
  if (!address) return fail("it is cut short, or has no faulting instruction");
  SourcePlace place;
  core.for_each_section(relocated_image, [&](const GElf_Shdr&, std::string_view bytes) {
    if (!place.function.empty()) return;
    const ElfCopy image(bytes);
    std::string function = function_at(image, *address);
    if (function.empty()) return;
    place = line_at(image, *address);
    place.function = std::move(function);
  });
  if (place.function.empty()) return fail("the faulting instruction is in none of its kernels");
  return place;
}

}  // namespace

std::optional<Result<SourcePlace>> place_in_core_dump(const TraceFiles& files, const Process& process) {
  const std::string name = gpu_core_file(process.host, process.pid);
  if (process.is_logged || !files.has(name)) return std::nullopt;
  return files.read(name).and_then([](const FileBytes& dump) { return place_in(dump.bytes); });
}

}  // namespace cudump::why
