#include "trace/read/run_layouts.h"

#include "base/text.h"
#include "debug_info/stored_layouts.h"

namespace cudump {

RunLayouts::Known& RunLayouts::known_of(const Process& process) {
  const auto [entry, is_new] = known_.try_emplace(&process);
  if (!is_new) return entry->second;
  for (const std::string& bytes : process.definitions(layouts_definition)) {
    const Value definition = decode(bytes);
    const Result<KernelLayouts> layouts = read_layouts(definition);
    entry->second.stored[definition.find("kernel").bits] = layouts.value_or(KernelLayouts());
    if (!layouts) report(fmt::format("a kernel's layouts are damaged, so its structs are bytes: {}", layouts.error()));
  }
  return entry->second;
}

const KernelLayouts* RunLayouts::look_up(const Process& process, uint64_t kernel) {
  Known& known = known_of(process);
  if (known.stored.contains(kernel)) return &known.stored[kernel];
  if (known.found.contains(kernel)) return &known.found[kernel];
  const Kernel& defined = process.kernels.at(kernel);
  std::optional<KernelLayouts> layouts = finder_.find(defined, objects_.object(process, defined.object));
  if (!layouts) return nullptr;
  known.found[kernel] = std::move(*layouts);
  return &known.found[kernel];
}

KernelLayouts RunLayouts::of(const Process& process, uint64_t kernel) {
  const KernelLayouts* known = look_up(process, kernel);
  if (!known) return {};
  KernelLayouts layouts = *known;
  for (size_t index = 0; index < layouts.size(); ++index)
    if (withheld_.contains({process.kernels.at(kernel).signature, index})) layouts[index] = nullptr;
  return layouts;
}

bool RunLayouts::has_any(const Process& process) {
  return std::ranges::any_of(process.kernels, [&](const auto& kernel) { return !of(process, kernel.first).empty(); });
}

void RunLayouts::add_to(Epilogue& epilogue, const Process& process) {
  for (const auto& kernel : process.kernels) {
    const uint64_t id = kernel.first;
    const KernelLayouts* layouts = known_of(process).stored.contains(id) ? nullptr : look_up(process, id);
    // Empty ones too, so that no reader searches the same debug information in vain.
    if (layouts)
      epilogue.define(process.folder, layouts_definition, [&](Encoder& out) {
        out.key("kernel").unsigned_int(id);
        write_layouts(out, *layouts);
      });
  }
}

}  // namespace cudump
