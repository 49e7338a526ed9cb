#include "debug_info/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "debug_info/attributes.h"

namespace cudump {
namespace {

using dwarf::number_of;
using dwarf::text_of;

constexpr int deepest_entry = 256;

template <class Item>
void add_ranges(AddressRanges<Item>& ranges, Dwarf_Die& entry, const Item& item) {
  Dwarf_Addr base = 0, start = 0, end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) ranges.add(start, end, item);
}

// A function may be anywhere: in a namespace, or in a class that is local to another function.
void for_each_function(Dwarf_Die& parent, const std::function<void(Dwarf_Die&)>& visit, int depth = 0) {
  Dwarf_Die entry;
  if (depth == deepest_entry || dwarf_child(&parent, &entry) != 0) return;
  do {
    if (dwarf_tag(&entry) == DW_TAG_subprogram) visit(entry);
    for_each_function(entry, visit, depth + 1);
  } while (dwarf_siblingof(&entry, &entry) == 0);
}

// Adds the inlined calls under `parent` that hold the address, the innermost first. False if nothing there holds it.
bool collect_inlined(std::vector<Dwarf_Die>& calls, Dwarf_Die& parent, uint64_t address, int depth = 0) {
  Dwarf_Die entry;
  if (depth == deepest_entry || dwarf_child(&parent, &entry) != 0) return false;
  do {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_lexical_block && collect_inlined(calls, entry, address, depth + 1)) return true;
    if (tag != DW_TAG_inlined_subroutine || dwarf_haspc(&entry, address) != 1) continue;
    collect_inlined(calls, entry, address, depth + 1);
    calls.push_back(entry);
    return true;
  } while (dwarf_siblingof(&entry, &entry) == 0);
  return false;
}

std::string name_of(Dwarf_Die& function) {
  for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name})
    if (const char* name = text_of(function, attribute)) return name;
  return {};
}

SourcePlace place_in(Dwarf_Die& unit, const char* file, int line) {
  if (!file || line <= 0) return {};
  const char* folder = text_of(unit, DW_AT_comp_dir);
  const std::filesystem::path path = std::filesystem::path(folder && folder[0] == '/' ? folder : "") / file;
  if (path.is_relative() || path.native().find("/../") == std::string::npos) return {"", path, line};
  // Build systems name sources from the build folder, which may be a symbolic link.
  std::error_code error;
  const std::filesystem::path direct = std::filesystem::weakly_canonical(path, error);
  return {"", error ? path : direct, line};
}

SourcePlace line_at(Dwarf_Die& unit, uint64_t address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
  int line = 0;
  if (!row || dwarf_lineno(row, &line) != 0) return {};
  return place_in(unit, dwarf_linesrc(row, nullptr, nullptr), line);
}

SourcePlace call_site(Dwarf_Die& unit, Dwarf_Die& inlined) {
  Dwarf_Files* files = nullptr;
  const auto file = number_of(inlined, DW_AT_call_file), line = number_of(inlined, DW_AT_call_line);
  if (!file || !line || dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  return place_in(unit, dwarf_filesrc(files, *file, nullptr, nullptr), static_cast<int>(*line));
}

// dwz moves what files share to another, which libdw takes on trust.
bool has_wrong_supplement(Dwarf* dwarf) {
  const char* name = nullptr;
  const void* id = nullptr;
  const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id);
  Dwarf* supplement = size > 0 ? dwarf_getalt(dwarf) : nullptr;
  return supplement && ElfFile::build_id_of(dwarf_getelf(supplement)) !=
                           std::string_view(static_cast<const char*>(id), static_cast<size_t>(size));
}

}  // namespace

std::unique_ptr<DebugInfo> DebugInfo::of(const ElfFile& file) {
  auto info = std::make_unique<DebugInfo>();
  info->dwarf_.reset(dwarf_begin_elf(file.elf(), DWARF_C_READ, nullptr));
  if (!info->dwarf_ || has_wrong_supplement(info->dwarf_.get())) return nullptr;
  uint8_t type = 0;
  Dwarf_Die top, split;
  for (Dwarf_CU* unit = nullptr; dwarf_get_units(info->dwarf_.get(), unit, &unit, nullptr, &type, &top, &split) == 0;) {
    if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
    add_ranges(info->unit_ranges_, top, info->units_.size());
    info->units_.push_back({top, type == DW_UT_skeleton && split.addr ? split : top});
  }
  if (info->units_.empty()) return nullptr;
  return info;
}

std::optional<Dwarf_Die> DebugInfo::function_at(uint64_t address) {
  const size_t* index = unit_ranges_.find(address);
  if (!index) return std::nullopt;
  Unit& unit = units_[*index];
  if (!unit.functions) {
    AddressRanges<Dwarf_Die>& functions = unit.functions.emplace();
    for_each_function(unit.entries, [&](Dwarf_Die& function) { add_ranges(functions, function, function); });
  }
  const Dwarf_Die* function = unit.functions->find(address);
  return function ? std::optional(*function) : std::nullopt;
}

std::optional<Dwarf_Die> DebugInfo::function_named(const std::string& symbol) {
  if (!by_name_) {
    std::unordered_map<std::string, Dwarf_Die>& functions = by_name_.emplace();
    for (Unit& unit : units_)
      for_each_function(unit.entries, [&](Dwarf_Die& function) {
        if (dwarf_hasattr(&function, DW_AT_declaration) == 0) functions.emplace(name_of(function), function);
      });
  }
  const auto found = by_name_->find(symbol);
  return found == by_name_->end() ? std::nullopt : std::optional(found->second);
}

std::vector<SourcePlace> DebugInfo::places_at(uint64_t address) {
  const size_t* index = unit_ranges_.find(address);
  if (!index) return {};
  Unit& unit = units_[*index];
  std::vector<SourcePlace> places{line_at(unit.lines, address)};
  std::optional<Dwarf_Die> function = function_at(address);
  if (!function) return places;
  std::vector<Dwarf_Die> inlined;
  collect_inlined(inlined, *function, address);
  places.reserve(1 + inlined.size());
  for (Dwarf_Die& call : inlined) {
    places.back().function = name_of(call);
    places.push_back(call_site(unit.lines, call));
  }
  places.back().function = name_of(*function);
  return places;
}

}  // namespace cudump
