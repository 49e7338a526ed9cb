#include "analysis/model/coverage.h"

#include "trace/recording_options.h"

namespace cudump::model {

Coverage::Coverage(const Trace& trace) : trace_(trace) {
  for (const Process* process : trace.processes())
    for (const std::string_view option : options_that_omit_calls)
      if (process->setup.contains(std::string(option)))
        losses_.push_back({process, fmt::format("the trace was recorded with {}", option)});
}

std::vector<Loss> Coverage::new_losses() {
  for (; gaps_seen_ < trace_.gaps().size(); ++gaps_seen_) {
    const Gap& gap = trace_.gaps()[gaps_seen_];
    if (gap.process) losses_.push_back({gap.process, gap.message});
  }
  return std::exchange(losses_, {});
}

}  // namespace cudump::model
