#include "analysis/calls/coverage.h"

#include "dump/options/options.h"

namespace cudump::model {

Coverage::Coverage(const Run& run) : run_(run) {
  for (const Process* process : run.processes())
    for (const std::string_view option : omitting_options(*process))
      losses_.push_back({process, fmt::format("the trace was recorded with {}", option)});
}

std::vector<Loss> Coverage::new_losses() {
  for (; gaps_seen_ < run_.gaps().size(); ++gaps_seen_) {
    const Gap& gap = run_.gaps()[gaps_seen_];
    if (gap.process) losses_.push_back({gap.process, gap.message});
  }
  return std::exchange(losses_, {});
}

}  // namespace cudump::model
