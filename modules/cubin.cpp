#include <elf.h>

#include <algorithm>
#include <unordered_map>

#include "modules/format.h"
#include "modules/machine_code.h"
#include "modules/symbols.h"

namespace cudump::modules {
namespace {

constexpr uint32_t info_section_type = 0x70000000;
constexpr uint8_t entry_symbol_flag = 0x10;  // In st_other: a kernel, as opposed to a device function.
constexpr uint8_t relocatable_object_type = 13;

// Relocatable cubins give .nv.global and .nv.shared.* vendor types.
bool has_file_bytes(const Elf64_Shdr& section) {
  return section.sh_type != SHT_NULL && section.sh_type != SHT_NOBITS && section.sh_type != 0x70000007 &&
         section.sh_type != 0x7000000A;
}

// A count too large for the header is in the first section.
uint64_t section_count(std::string_view elf, const Elf64_Ehdr& header) {
  if (header.e_shnum != 0 || header.e_shoff == 0) return header.e_shnum;
  const auto first = read_at<Elf64_Shdr>(elf, header.e_shoff);
  return first ? std::clamp<uint64_t>(first->sh_size, 1, UINT32_MAX) : 1;
}

Elf64_Shdr section_at(std::string_view elf, const Elf64_Ehdr& header, uint64_t index) {
  if (index >= section_count(elf, header)) return {};
  return read_at<Elf64_Shdr>(elf, header.e_shoff + index * sizeof(Elf64_Shdr)).value_or(Elf64_Shdr{});
}

uint64_t names_section(std::string_view elf, const Elf64_Ehdr& header) {
  return header.e_shstrndx == SHN_XINDEX ? section_at(elf, header, 0).sh_link : header.e_shstrndx;
}

struct InfoRecord {
  static constexpr uint8_t sized_format = 4;
  static constexpr uint8_t parameter_bank = 0x0a, externals = 0x0f, parameter = 0x17, wide_parameter = 0x45;

  uint8_t format;
  uint8_t attribute;
  uint16_t value;
};

struct ParameterRecord {
  uint32_t index;
  uint16_t ordinal;
  uint16_t offset;
  uint32_t word;
};

struct KernelInfo {
  std::string_view externals;    // the indices of the symbols that it needs from outside
  uint32_t first_parameter = 0;  // in the constant bank
};

std::optional<std::vector<Parameter>> read_parameters(std::string_view info, KernelInfo& rest) {
  std::vector<std::pair<uint16_t, Parameter>> found;
  while (const auto record = read_at<InfoRecord>(info)) {
    const auto payload =
        slice(info, sizeof(InfoRecord), record->format == InfoRecord::sized_format ? record->value : 0);
    if (!payload) return std::nullopt;
    info.remove_prefix(sizeof(InfoRecord) + payload->size());
    if (record->attribute == InfoRecord::externals) rest.externals = *payload;
    if (record->attribute == InfoRecord::parameter_bank)
      rest.first_parameter = read_at<uint16_t>(*payload, sizeof(uint32_t)).value_or(0);
    if (record->attribute != InfoRecord::parameter && record->attribute != InfoRecord::wide_parameter) continue;
    const auto parameter = read_at<ParameterRecord>(*payload);
    if (!parameter) return std::nullopt;
    const uint32_t size = record->attribute == InfoRecord::parameter ? parameter->word >> 18 : parameter->word & 0xFFFF;
    found.emplace_back(parameter->ordinal, Parameter{parameter->offset, size});
  }
  std::vector<Parameter> parameters(found.size());
  std::vector<bool> seen(found.size());
  for (const auto& [ordinal, parameter] : found) {
    if (ordinal >= found.size() || seen[ordinal]) return std::nullopt;
    seen[ordinal] = true;
    parameters[ordinal] = parameter;
  }
  return parameters;
}

// Needs a cubin that elf_size has accepted.
class CubinReader {
 public:
  CubinReader(std::string_view cubin, const Elf64_Ehdr& header) : cubin_(cubin), header_(header) {}

  tl::expected<Symbols, std::string> read(std::string_view only_kernel) {
    const std::string_view names = contents(section(names_section(cubin_, header_)));
    Elf64_Shdr symbol_table{};
    for (uint64_t index = 0; index < section_count(cubin_, header_) && problem_.empty(); ++index) {
      const Elf64_Shdr current = section(index);
      const std::string_view name = section_names_.emplace_back(string_at(names, current.sh_name));
      constexpr std::string_view prefix = ".nv.info.";
      if (current.sh_type == SHT_SYMTAB) symbol_table = current;
      if (current.sh_type == info_section_type && name.starts_with(prefix)) {
        infos_.emplace(name.substr(prefix.size()), contents(current));
      }
    }
    const std::string_view strings = contents(section(symbol_table.sh_link));
    for (std::string_view rest = contents(symbol_table); problem_.empty(); rest.remove_prefix(sizeof(Elf64_Sym))) {
      const auto symbol = read_at<Elf64_Sym>(rest);
      if (!symbol) return std::move(symbols_);
      if (is_kernel(*symbol)) {
        const std::string_view name = string_at(strings, symbol->st_name);
        if (only_kernel.empty() || name == only_kernel)
          add_kernel(name, contents(symbol_table), strings,
                     only_kernel.empty() ? "" : contents(section(symbol->st_shndx)));
      } else if (only_kernel.empty() && is_global(*symbol)) {
        symbols_.globals.push_back({std::string(string_at(strings, symbol->st_name)), symbol->st_size});
      }
    }
    return tl::make_unexpected(problem_);
  }

 private:
  Elf64_Shdr section(uint64_t index) const { return section_at(cubin_, header_, index); }

  std::string_view contents(const Elf64_Shdr& of) const {
    return has_file_bytes(of) ? slice(cubin_, of.sh_offset, of.sh_size).value_or("") : "";
  }

  // Names and sections may overlap, so a small file could otherwise ask for quadratic time and memory.
  void charge(size_t bytes) {
    work_ += bytes;
    if (work_ > 8 * cubin_.size()) problem_ = "the cubin's names or sections overlap too much";
  }

  std::string_view string_at(std::string_view table, uint32_t offset) {
    const size_t end = table.find('\0', offset);
    if (end == std::string_view::npos) {
      problem_ = "a name lies outside the cubin's string table";
      return {};
    }
    charge(end - offset);
    return table.substr(offset, end - offset);
  }

  static bool is_kernel(const Elf64_Sym& symbol) {
    return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & entry_symbol_flag) &&
           symbol.st_shndx != SHN_UNDEF;
  }

  bool is_global(const Elf64_Sym& symbol) const {
    const int type = ELF64_ST_TYPE(symbol.st_info);
    if ((type != STT_OBJECT && type != relocatable_object_type) || symbol.st_shndx >= section_names_.size()) {
      return false;
    }
    const std::string_view place = section_names_[symbol.st_shndx];
    return symbol.st_size > 0 && (place.starts_with(".nv.global") || place == ".nv.constant3");
  }

  static bool names_assert(std::string_view indices, std::string_view symbols, std::string_view strings) {
    for (; const auto index = read_at<uint32_t>(indices); indices.remove_prefix(sizeof(uint32_t))) {
      const auto symbol = read_at<Elf64_Sym>(symbols, uint64_t{*index} * sizeof(Elf64_Sym));
      if (symbol && slice(strings, symbol->st_name, assert_function.size()) == assert_function) return true;
    }
    return false;
  }

  void add_kernel(std::string_view name, std::string_view symbols, std::string_view strings, std::string_view code) {
    const std::string_view info = infos_[name];
    charge(info.size() + code.size());
    KernelInfo rest;
    auto parameters = read_parameters(info, rest);
    if (!parameters) {
      problem_ = "a kernel's parameter records are damaged";
      return;
    }
    KernelLayout kernel{std::string(name), std::move(*parameters), names_assert(rest.externals, symbols, strings)};
    for (const uint32_t offset : constants_loaded_by(code, cubin_architecture(cubin_)))
      if (offset >= rest.first_parameter) kernel.loaded.push_back(offset - rest.first_parameter);
    symbols_.kernels.push_back(std::move(kernel));
  }

  std::string_view cubin_;
  Elf64_Ehdr header_;
  std::vector<std::string_view> section_names_;
  std::unordered_map<std::string_view, std::string_view> infos_;
  size_t work_ = 0;
  Symbols symbols_;
  std::string problem_;
};

}  // namespace

tl::expected<uint64_t, std::string> elf_size(std::string_view known) {
  const auto header = read_at<Elf64_Ehdr>(known);
  if (!header) return sizeof(Elf64_Ehdr);
  if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB) {
    return tl::make_unexpected("the ELF file is not 64-bit little-endian");
  }
  const uint64_t count = section_count(known, *header);
  if (count > 0 && header->e_shentsize != sizeof(Elf64_Shdr)) {
    return tl::make_unexpected("the ELF file's section headers have the wrong size");
  }
  uint64_t size = std::max({sizeof(Elf64_Ehdr), capped_sum(header->e_shoff, count * sizeof(Elf64_Shdr)),
                            capped_sum(header->e_phoff, uint64_t{header->e_phnum} * header->e_phentsize)});
  if (size > known.size()) return size;
  for (uint64_t index = 0; index < count; ++index) {
    const Elf64_Shdr section = section_at(known, *header, index);
    if (has_file_bytes(section)) size = std::max(size, capped_sum(section.sh_offset, section.sh_size));
  }
  return size;
}

int cubin_architecture(std::string_view cubin) {
  const auto header = read_at<Elf64_Ehdr>(cubin);
  if (!header || header->e_machine != EM_CUDA) return 0;
  return static_cast<int>((header->e_flags >> (header->e_ident[EI_ABIVERSION] >= 8 ? 8 : 0)) & 0xFF);
}

char cubin_suffix(std::string_view cubin) {
  constexpr uint32_t compatibility_section_type = 0x70000086, old_specific_flag = 0x800;
  constexpr uint8_t specific_attribute = 9;
  const auto header = read_at<Elf64_Ehdr>(cubin);
  if (!header || elf_size(cubin).value_or(UINT64_MAX) > cubin.size()) return 0;
  if (header->e_ident[EI_ABIVERSION] < 8) return (header->e_flags & old_specific_flag) != 0 ? 'a' : 0;
  // Only the compiler's note of its own options tells of a family.
  const std::string family_option = "-arch sm_" + std::to_string(cubin_architecture(cubin)) + "f";
  for (uint64_t index = 0; index < section_count(cubin, *header); ++index) {
    const Elf64_Shdr section = section_at(cubin, *header, index);
    std::string_view bytes = slice(cubin, section.sh_offset, section.sh_size).value_or("");
    if (section.sh_type == SHT_NOTE && bytes.find(family_option) != std::string_view::npos) return 'f';
    if (section.sh_type != compatibility_section_type) continue;
    while (const auto record = read_at<InfoRecord>(bytes)) {
      if (record->attribute == specific_attribute && record->value == 1) return 'a';
      const size_t size = sizeof(InfoRecord) + (record->format == InfoRecord::sized_format ? record->value : 0);
      bytes.remove_prefix(std::min(size, bytes.size()));
    }
  }
  return 0;
}

bool cubin_has_debug_info(std::string_view cubin) {
  constexpr std::string_view wanted(".debug_info", sizeof ".debug_info");
  const auto header = read_at<Elf64_Ehdr>(cubin);
  if (!header || elf_size(cubin).value_or(UINT64_MAX) > cubin.size()) return false;
  const Elf64_Shdr table = section_at(cubin, *header, names_section(cubin, *header));
  const std::string_view names = slice(cubin, table.sh_offset, table.sh_size).value_or("");
  for (uint64_t index = 0; index < section_count(cubin, *header); ++index)
    if (slice(names, section_at(cubin, *header, index).sh_name, wanted.size()) == wanted) return true;
  return false;
}

tl::expected<Symbols, std::string> read_cubin(std::string_view cubin, std::string_view only_kernel) {
  if (format_of(cubin) != Format::elf) return tl::make_unexpected("the cubin is not an ELF file");
  const auto size = elf_size(cubin);
  if (!size) return tl::make_unexpected(size.error());
  const auto header = read_at<Elf64_Ehdr>(cubin);
  if (!header || *size > cubin.size()) {
    return tl::make_unexpected("the cubin declares " + std::to_string(*size) + " bytes, but has " +
                               std::to_string(cubin.size()));
  }
  if (header->e_machine != EM_CUDA) return tl::make_unexpected("the ELF file is not for a GPU");
  return CubinReader(cubin, *header).read(only_kernel);
}

}  // namespace cudump::modules
