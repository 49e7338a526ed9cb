#pragma once

#include <vector>

#include "trace/calls/process.h"

namespace cudump {

// One call. Its values are views, and live until the reader moves on.
struct Call {
  enum class Outcome : uint8_t { unfinished, succeeded, failed };

  const Process* process = nullptr;
  const Function* function = nullptr;
  uint64_t seq = 0;  // its place in the trace, from 1
  uint32_t tid = 0;
  uint32_t thread = 0;  // counts the threads of the process from 0, in the order of their first calls
  uint32_t depth = 0;
  Outcome outcome = Outcome::unfinished;
  bool is_time_estimated = false;
  bool is_inside_call = false;  // `depth` counts NVTX ranges too
  int64_t order_time = 0;       // by which its outermost call has its place among other threads' calls
  uint64_t start_ticks = 0, end_ticks = 0;
  // Calls with the same number here have the same process, function, outcome and values. 0 says nothing.
  uint64_t body = 0;

  // An outline lacks these:
  Value result;
  std::vector<Value> arguments;
  Value notes;                    // a map of what cudump adds, or null
  Value entry_tags, exit_tags;    // maps of numbers that options add, or null
  uint64_t hidden_arguments = 0;  // a bit for each that the user does not want to see

  bool finished() const { return outcome != Outcome::unfinished; }
  bool succeeded() const { return outcome == Outcome::succeeded; }
  bool failed() const { return outcome == Outcome::failed; }
  int64_t start_time() const { return process->time_of(start_ticks); }
  int64_t duration() const {
    if (!finished()) return 0;
    return is_time_estimated ? process->length_of(end_ticks - start_ticks) : process->time_of(end_ticks) - start_time();
  }
  // 0 if the call has no such tag.
  uint64_t tag(std::string_view key) const {
    const uint64_t before = entry_tags.find(key).bits;
    return before != 0 ? before : exit_tags.find(key).bits;
  }
  void hide(size_t index) { hidden_arguments |= index < 64 ? uint64_t{1} << index : 0; }
  bool is_hidden(size_t index) const { return index < 64 && (hidden_arguments >> index & 1) != 0; }
  // Empty for the registers of a raw call.
  std::string_view argument_name(size_t index) const {
    return index < function->arguments.size() ? function->arguments[index].name : std::string_view();
  }
};

// Most launches differ from an earlier one only in their parameters.
struct SplitLaunch {
  uint64_t frame;  // stands for all the rest, as Call::body does for a whole call
  Value parameters;
};

}  // namespace cudump
