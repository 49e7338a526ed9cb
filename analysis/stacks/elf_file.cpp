#include "analysis/stacks/elf_file.h"

#include <fcntl.h>
#include <zlib.h>

#include "trace/calls/stack.h"

namespace cudump {
namespace {

template <class Visit>
void for_each_section(Elf* elf, uint32_t type, const Visit& visit) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section));) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type != type) continue;
    if (Elf_Data* data = elf_getdata(section, nullptr); data && data->d_buf) visit(header, *data);
  }
}

AddressRanges<const char*> read_symbols(Elf* elf) {
  AddressRanges<const char*> functions;
  // Exported names first: of a function's aliases, those are the ones that people know.
  for (const uint32_t table : {SHT_DYNSYM, SHT_SYMTAB})
    for_each_section(elf, table, [&](const GElf_Shdr& header, Elf_Data& data) {
      GElf_Sym symbol;
      for (int index = 0; gelf_getsym(&data, index, &symbol); ++index) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
        if (const char* name = elf_strptr(elf, header.sh_link, symbol.st_name))
          functions.add(symbol.st_value, symbol.st_value + symbol.st_size, name);
      }
    });
  return functions;
}

}  // namespace

std::unique_ptr<ElfFile> ElfFile::open(const std::filesystem::path& path) {
  // The path comes from a trace, and to open a device or a pipe is not harmless.
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return nullptr;
  auto file = std::make_unique<ElfFile>(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file->descriptor_) return nullptr;
  elf_version(EV_CURRENT);
  file->elf_.reset(elf_begin(file->descriptor_.get(), ELF_C_READ_MMAP, nullptr));
  if (elf_kind(file->elf()) != ELF_K_ELF) return nullptr;
  return file;
}

std::string_view ElfFile::build_id_of(Elf* elf) {
  std::string_view id;
  for_each_section(elf, SHT_NOTE, [&](const GElf_Shdr& header, const Elf_Data& data) {
    if (id.empty()) id = build_id_in({static_cast<const char*>(data.d_buf), data.d_size}, header.sh_addralign);
  });
  return id;
}

uint32_t ElfFile::checksum() const {
  size_t size = 0;
  const char* bytes = elf_rawfile(elf(), &size);
  return static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes), size));
}

const char* ElfFile::symbol_at(uint64_t address) {
  if (!symbols_) symbols_ = read_symbols(elf());
  const char** name = symbols_->find(address);
  return name ? *name : nullptr;
}

}  // namespace cudump
