#include "replay/counters/chosen_launches.h"

#include "replay/memory/saved_memory.h"

namespace cudump::replay {

bool ChosenLaunches::chooses(const Kernel& kernel) {
  if (choices_.empty()) return seen_.insert(kernel.name).second;
  bool is_chosen = false;
  for (size_t index = 0; index < choices_.size(); ++index) {
    if (!kernel.matches(choices_[index].glob)) continue;
    ++matched_[index];
    is_chosen |= choices_[index].ordinal == 0 || choices_[index].ordinal == matched_[index];
  }
  return is_chosen;
}

Result<> ChosenLaunches::before(Replayer& replayer, const Work& work) {
  constexpr uint64_t most_of_an_allocation = uint64_t{8} << 30;
  if (!work.deeds.kernel || !chooses(*work.deeds.kernel) || !replayer.wait_for_all()) return {};
  const Driver& driver = replayer.driver();
  const Allocations& live = replayer.world().allocations();
  std::vector<uint64_t> pointers = work.pointers;
  for (const Allocation& variable : live.all_variables()) pointers.push_back(variable.span.begin);
  const auto saved = save_reached(driver, live, pointers, most_of_an_allocation);
  CUDUMP_TRY(saved);
  const auto restore = [&] { return restore_saved(driver, *saved); };
  const auto launch = [&]() -> Result<> {
    const CUresult result = work.repeat();
    return result == CUDA_SUCCESS ? driver.finish_work() : fail("the launch gives {}", driver.name_of(result));
  };
  const Result<std::string> lines = count_launch(*profiler_, driver, restore, launch);
  CUDUMP_TRY(lines);
  text_ += fmt::format("\n{}\n{}", name_of_call(work.call, work.deeds.kernel), *lines);
  return restore();
}

}  // namespace cudump::replay
