#include "debug_info/elf_file.h"

#include <fcntl.h>
#include <zlib.h>

#include <functional>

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

void for_each_function_symbol(Elf* elf, const std::function<void(const char* name, const GElf_Sym&)>& visit) {
  // Exported names first: of a function's aliases, those are the ones that people know.
  for (const uint32_t table : {SHT_DYNSYM, SHT_SYMTAB})
    for_each_section(elf, table, [&](const GElf_Shdr& header, Elf_Data& data) {
      GElf_Sym symbol;
      for (int index = 0; gelf_getsym(&data, index, &symbol); ++index) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
        if (const char* name = elf_strptr(elf, header.sh_link, symbol.st_name)) visit(name, symbol);
      }
    });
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

std::unique_ptr<ElfFile> ElfFile::of_bytes(std::string bytes) {
  auto file = std::make_unique<ElfFile>(-1);
  file->bytes_ = std::move(bytes);
  elf_version(EV_CURRENT);
  file->elf_.reset(elf_memory(file->bytes_.data(), file->bytes_.size()));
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
  if (!symbols_) {
    AddressRanges<const char*>& functions = symbols_.emplace();
    for_each_function_symbol(elf(), [&](const char* name, const GElf_Sym& symbol) {
      functions.add(symbol.st_value, symbol.st_value + symbol.st_size, name);
    });
  }
  const char** name = symbols_->find(address);
  return name ? *name : nullptr;
}

std::vector<uint64_t> ElfFile::addresses_of(std::string_view symbol) {
  if (!addresses_) {
    auto& addresses = addresses_.emplace();
    for_each_function_symbol(elf(),
                             [&](const char* name, const GElf_Sym& found) { addresses.emplace(name, found.st_value); });
  }
  std::vector<uint64_t> addresses;
  for (auto [entry, end] = addresses_->equal_range(symbol); entry != end; ++entry) addresses.push_back(entry->second);
  return addresses;
}

bool ElfFile::has_section(std::string_view name) const {
  size_t names = 0;
  if (elf_getshdrstrndx(elf(), &names) != 0) return false;
  for (Elf_Scn* section = elf_nextscn(elf(), nullptr); section; section = elf_nextscn(elf(), section)) {
    GElf_Shdr header;
    const char* found = gelf_getshdr(section, &header) ? elf_strptr(elf(), names, header.sh_name) : nullptr;
    if (found && found == name) return true;
  }
  return false;
}

}  // namespace cudump
