// What is worked out only once there is a finding, by reading the run again.
#pragma once

#include "analysis/check/suspects.h"
#include "trace/read/run.h"

namespace cudump::check {

// Gives each suspect its evidence.
void weigh(Run& run, const Process& process, Suspects& suspects);

// What the trace knows of why a call failed, as printable sentences.
std::vector<std::string> reasons_for(Run& run, const Call& call);

// By its name, it comes from a well-known library or compiler, and so has run in many programs.
bool is_library_kernel(const Kernel& kernel, bool is_in_python);
bool waits_for_peers(const Kernel& kernel);

// Visits the calls of a process up to `last`, but for repeats of queries.
template <class Visit>
void read_again(Run& run, const Process& process, uint64_t last, const Visit& visit) {
  const std::unique_ptr<CallSource> source = run.read();
  for (Call* call = source->next_outline(); call && call->seq <= last; call = source->next_outline()) {
    if (call->process == &process && source->add_values(*call)) visit(*call);
    source->pass_repeats([](Repeat) { return true; });
  }
}

}  // namespace cudump::check
