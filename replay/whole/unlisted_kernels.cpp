#include "replay/whole/unlisted_kernels.h"

#include <ranges>

#include "modules/kernels.h"
#include "trace/read/blob_reader.h"

namespace cudump::replay {

void UnlistedKernels::note(const Call& call, const Deeds& deeds) {
  if (!call.succeeded()) return;
  const bool makes_module = HandleKey::of(deeds.created, *call.process).noun == "module";
  const auto list = [&](const Value& value) {
    if (value.kind == Kind::kernel) owners_[value.at(0).bits] = deeds.owner;
  };
  for (size_t index = 0; index < std::min(call.arguments.size(), call.function->arguments.size()); ++index) {
    const Value& argument = call.arguments[index];
    if (makes_module && argument.kind == Kind::image)
      modules_.push_back({deeds.created, std::string(argument.at(2).body)});
    if (!call.function->arguments[index].output) continue;
    list(argument);
    for_each_child(argument, list);
  }
  if (!deeds.destroyed || deeds.destroyed->noun != "module") return;
  std::erase_if(modules_, [&](const Module& module) { return module.handle.bits == deeds.destroyed->bits; });
  std::erase_if(owners_, [&](const auto& kernel) { return kernel.second == deeds.destroyed->bits; });
}

std::optional<UnlistedKernels::Found> UnlistedKernels::find_new(const Call& call, const Deeds& deeds) {
  const auto argument = std::ranges::find(call.arguments, Kind::kernel, &Value::kind);
  const Value used = argument != call.arguments.end() ? *argument : deeds.function;
  const Kernel* const kernel = call.process->kernel_of(used);
  if (!kernel || !call.succeeded() || owners_.contains(used.at(0).bits)) return std::nullopt;
  uint64_t& owner = owners_[used.at(0).bits];
  for (const Module& module : std::views::reverse(modules_)) {
    const Result<FileBytes> image = load_blob(files_, module.image);
    if (!image || modules::kernel_layouts(image->bytes, kernel->name).empty()) continue;
    owner = module.handle.bits;
    return Found{used, module.handle, kernel->name};
  }
  return std::nullopt;
}

}  // namespace cudump::replay
