// A trace as Trace Event JSON, which Perfetto opens.
#pragma once

#include "analysis/calls/call_filter.h"
#include "trace/read/run.h"

namespace cudump {

// Text is appended to `text`. `goes_on` may empty it, and returns false if no more is wanted.
struct TextSink {
  std::string& text;
  std::function<bool()> goes_on;
};

// Gives the number of kernels, copies and memsets that had GPU times.
uint64_t export_perfetto(Run& run, CallFilter& filter, const TextSink& sink);

}  // namespace cudump
