#include "modules/kernels.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "base/sorting.h"
#include "modules/symbols.h"
#include "modules/unpack.h"

namespace cudump::modules {
namespace {

// Cubins come first. A GPU runs older code but never newer, so older is nearer.
std::vector<Entry> entries_by_preference(std::string_view blob, int architecture) {
  std::vector<Entry> entries = list_entries(blob).entries;
  std::erase_if(entries, [](const Entry& entry) { return entry.format != Format::elf && entry.format != Format::ptx; });
  sort_stably(entries, {}, [&](const Entry& entry) {
    const int64_t ahead = architecture == 0 ? 0 : int64_t{entry.architecture} - architecture;
    return std::tuple(entry.format != Format::elf, ahead > 0, std::abs(ahead));
  });
  return entries;
}

void copy_types(const KernelLayout& from, KernelLayout& to) {
  if (!std::ranges::equal(from.parameters, to.parameters, {}, &Parameter::size, &Parameter::size)) return;
  for (size_t index = 0; index < to.parameters.size(); ++index) {
    std::string& type = to.parameters[index].ptx_type;
    if (type.empty()) type = from.parameters[index].ptx_type;
  }
}

}  // namespace

tl::expected<Symbols, std::string> read_symbols(Format format, std::string_view bytes, std::string_view only_name) {
  if (format == Format::elf) return read_cubin(bytes, only_name);
  if (format == Format::ptx) return read_ptx(bytes, only_name);
  return Symbols{};
}

Symbols image_symbols(std::string_view blob, std::string_view only_name, int architecture) {
  Symbols all;
  std::unordered_map<std::string, size_t> kernel_places;
  std::unordered_set<std::string> global_names;
  const auto found_it = [&] { return !only_name.empty() && !all.kernels.empty(); };
  for (const Entry& entry : entries_by_preference(blob, architecture)) {
    if (found_it() && (entry.format == Format::elf || all.kernels[0].parameters.empty())) continue;
    const auto unpacked = unpack(entry);
    if (!unpacked) continue;
    auto symbols = read_symbols(entry.format, unpacked->bytes, only_name);
    if (!symbols) continue;
    for (KernelLayout& kernel : symbols->kernels) {
      const auto [place, is_new] = kernel_places.emplace(kernel.name, all.kernels.size());
      if (is_new) {
        all.kernels.push_back(std::move(kernel));
      } else {
        copy_types(kernel, all.kernels[place->second]);
      }
    }
    for (Global& global : symbols->globals) {
      if (global_names.insert(global.name).second) all.globals.push_back(std::move(global));
    }
    if (found_it() && entry.format == Format::ptx && !symbols->kernels.empty()) break;
  }
  return all;
}

}  // namespace cudump::modules
