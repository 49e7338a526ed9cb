// The options by which show and stats choose calls.
#pragma once

#include "analysis/calls/call_filter.h"
#include "cli/command.h"

namespace cudump {

inline constexpr const char* nothing_passes = "no call passes the filters";

inline std::vector<Option> with_name_filter_options(FilterOptions& filter, std::vector<Option> options) {
  options.insert(options.end(),
                 {{"--only", &filter.only, "Only functions that match, with or without _v2 and _ptsz", "GLOB"},
                  {"--skip", &filter.skip, "Leave out functions that match", "GLOB"},
                  {"--kernel", &filter.kernels, "Only calls that name a kernel that matches", "GLOB"}});
  return options;
}

inline std::vector<Option> with_filter_options(FilterOptions& filter, std::vector<Option> options) {
  options = with_name_filter_options(filter, std::move(options));
  options.insert(options.end(),
                 {{"--thread", &filter.threads, "Only this thread", "TID"},
                  {"--process", &filter.processes, "Only this process", "PID"},
                  {"--range", &filter.range, "Only these calls, counted from 1; either end may be missing", "FROM-TO"},
                  {"--failed", &filter.failed, "Only calls that returned an error"}});
  return options;
}

}  // namespace cudump
