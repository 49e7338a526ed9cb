// A trace as Trace Event JSON, which Perfetto opens.
#pragma once

#include "analysis/call_filter.h"
#include "formatters/user/user_formatters.h"
#include "trace/trace.h"

namespace cudump {

// Text is appended to `text`. `goes_on` may empty it, and returns false if no more is wanted.
struct TextSink {
  std::string& text;
  std::function<bool()> goes_on;
};

// Gives the number of kernels, copies and memsets that had GPU times.
uint64_t export_perfetto(Trace& trace, CallFilter& filter, UserFormatters& formatters, const TextSink& sink);

}  // namespace cudump
