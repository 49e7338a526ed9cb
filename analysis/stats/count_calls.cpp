#include "analysis/stats/count_calls.h"

namespace cudump {

bool count_calls(Run& run, CallFilter& filter, CopyStatistics& copies, CallStatistics* calls, GpuStatistics* gpu) {
  const auto source = run.read();
  const bool counts_all = calls && !gpu && !filter.is_active();
  if (counts_all && !calls->goes_by_values()) source->leave_large_bodies_unnumbered();
  bool any_counted = false;
  while (Call* call = source->next_outline()) {
    if (filter.is_past(*call)) break;
    const bool concerns_copies = copies.concerns(*call);
    const bool needs_values =
        concerns_copies || gpu || filter.needs_values(*call) || (calls && calls->needs_values(*call));
    if (needs_values && !source->add_values(*call)) continue;
    const bool counted = filter.accepts(*call);
    any_counted |= counted;
    if (concerns_copies) copies.add(*call, counted);
    if (counted && calls) calls->add(*call);
    if (counted && gpu) gpu->add(*call);
    if (counts_all && call->is_time_estimated && call->succeeded() && !concerns_copies)
      calls->add_repeats(*call, *source);
  }
  if (counts_all) calls->settle_repeats();
  return any_counted;
}

}  // namespace cudump
