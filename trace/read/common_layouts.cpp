#include "trace/read/common_layouts.h"

#include "base/text.h"
#include "trace/read/run_layouts.h"
#include "trace/read/text_log/text_run.h"

namespace cudump {
namespace {

struct TracedParameters {
  ParameterNames as_bytes, as_structs;

  static TracedParameters of(Run& run) {
    TracedParameters parameters;
    for (const Process* process : run.processes())
      for (const auto& [id, kernel] : process->kernels) parameters.add(kernel, run.layouts().of(*process, id));
    return parameters;
  }

  void add(const Kernel& kernel, KernelLayouts layouts) {
    layouts.resize(kernel.parameters.size());
    for (size_t index = 0; index < layouts.size(); ++index) {
      if (!layouts[index]) as_bytes.emplace(kernel.signature, index);
      if (layouts[index] && layouts[index]->kind == Kind::map) as_structs.emplace(kernel.signature, index);
    }
  }
};

}  // namespace

void keep_common_layouts(std::span<const std::unique_ptr<Run>> runs) {
  if (std::ranges::none_of(runs, &Run::has_layouts)) return;
  TracedParameters all;
  for (const std::unique_ptr<Run>& run : runs) {
    const auto* log = dynamic_cast<const text_log::TextRun*>(run.get());
    TracedParameters own = log ? TracedParameters{log->parameters_as_bytes()} : TracedParameters::of(*run);
    all.as_bytes.merge(own.as_bytes);
    all.as_structs.merge(own.as_structs);
  }
  for (const std::unique_ptr<Run>& run : runs) run->layouts().withhold(all.as_bytes);
  std::erase_if(all.as_structs, [&](const ParameterName& name) { return !all.as_bytes.contains(name); });
  if (all.as_structs.empty()) return;
  const auto& [kernel, index] = *all.as_structs.begin();
  const size_t others = all.as_structs.size() - 1;
  const std::string notice =
      fmt::format("not every run has debug information, so no layout is taken from it for parameter {} of {}{}", index,
                  printable(kernel), others == 0 ? "" : fmt::format(" and {} more", others));
  for (const std::unique_ptr<Run>& run : runs)
    if (run->has_layouts()) run->layouts().report(notice);
}

}  // namespace cudump
