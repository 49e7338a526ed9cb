// A trace in the forms that other tools read, or as one file.
#pragma once

#include "analysis/calls/call_filter.h"
#include "trace/read/epilogue.h"
#include "trace/read/run.h"

namespace cudump {

// Text is appended to `text`. `goes_on` may empty it, and returns false if no more is wanted.
struct TextSink {
  std::string& text;
  std::function<bool()> goes_on;
};

// Gives the number of kernels, copies and memsets that had GPU times.
uint64_t export_perfetto(Run& run, CallFilter& filter, const TextSink& sink);

// The folder must be new or empty, since a query reads all that is in it.
Result<> export_jsonl(Run& run, CallFilter& filter, const std::filesystem::path& folder);

// A trace as one file, to send to someone.
struct PackOptions {
  bool no_modules = false, no_buffers = false;
  int64_t launch = 0;  // From 1. Only the module and the memory of this captured launch are packed.
};

// Gives text that says what the file holds. A blob that nothing packed refers to is left out.
Result<std::string> pack(Run& run, const std::filesystem::path& file, PackOptions options, Epilogue epilogue);

}  // namespace cudump
