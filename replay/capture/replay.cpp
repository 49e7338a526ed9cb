#include "replay/capture/replay.h"

#include "replay/capture/elements.h"
#include "replay/capture/launch.h"
#include "replay/capture/placement.h"

namespace cudump::replay {

Result<Outcome> run(const LoadedDriver& driver, const Capture& capture, size_t number, Contents contents,
                    const Options& options) {
  // Memory comes first, before the module can take one of its addresses.
  Placement placement(driver, capture);
  CUDUMP_TRY(placement.allocate(options.relocate));
  Releases releases;
  const Result<CUmodule> module = load_module(driver, contents.image, releases);
  const Result<CUfunction> kernel =
      module.and_then([&](CUmodule loaded) { return find_kernel(driver, loaded, capture); });
  if (!kernel) return tl::unexpected(kernel.error());
  CUDUMP_TRY(placement.find_globals(*module));

  Outcome outcome{.moved_buffers = placement.moved_buffers(),
                  .compared = contents.after.size() == contents.before.size()};
  Capture::Configuration launch = capture.launch;
  for (std::string& parameter : launch.parameters)
    outcome.relocated_pointers += placement.allocations().relocate_parameter(parameter);
  for (size_t index = 0; index < contents.before.size(); ++index) {
    std::string& bytes = contents.before[index];
    if (outcome.compared)
      outcome.changed_bytes += Comparison::of(bytes, contents.after[index], ElementType::byte(), {}).differing;
    outcome.relocated_pointers += placement.allocations().relocate_memory(bytes);
  }
  const auto restore = [&]() -> Result<> {
    for (size_t index = 0; index < contents.before.size(); ++index) {
      const std::string& bytes = contents.before[index];
      CUDUMP_TRY(CUDUMP_CALL(driver, cuMemcpyHtoD, placement.address_of(index), bytes.data(), bytes.size()));
    }
    return {};
  };
  const auto run_once = [&] {
    return launch_kernel(driver, *kernel, launch).map([&](double time) { outcome.microseconds = time; });
  };
  if (options.profiler) {
    const Result<std::string> counters = count_launch(*options.profiler, driver, restore, run_once);
    CUDUMP_TRY(counters);
    outcome.counters = *counters;
  }
  CUDUMP_TRY(restore().and_then(run_once));

  for (size_t index = 0; index < contents.before.size(); ++index) {
    const auto save = [&](std::string_view stage, std::string_view bytes) {
      const std::string name = fmt::format("launch{}-buffer{}-{}.npy", number, index, stage);
      return options.save.empty() ? Result<>() : write_npy(options.save / name, bytes, *options.type);
    };
    std::string& bytes = contents.before[index];
    CUDUMP_TRY(save("before", bytes));
    CUDUMP_TRY(CUDUMP_CALL(driver, cuMemcpyDtoH, bytes.data(), placement.address_of(index), bytes.size()));
    CUDUMP_TRY(save("replayed", bytes));
    if (!outcome.compared) continue;
    placement.allocations().relocate_memory(contents.after[index]);
    CUDUMP_TRY(save("recorded", contents.after[index]));
    outcome.comparisons.push_back(Comparison::of(contents.after[index], bytes, *options.type, options.tolerance));
  }
  return outcome;
}

}  // namespace cudump::replay
