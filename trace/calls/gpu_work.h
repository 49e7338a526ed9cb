// What the GPU did, as `run --gpu-times` stores it: see docs/trace-format.md.
#pragma once

#include "trace/format/encoder.h"

namespace cudump {

// The tag of a call that queues work.
constexpr const char* work_tag = "work";
// The definition that gives a name its id.
constexpr std::string_view gpu_name_definition = "gpu_name";
// What `show` calls a GPU time in a line.
constexpr std::string_view gpu_note = "gpu";

struct GpuWork {
  enum class Type : uint8_t { kernel, copy, memset };

  Type type = Type::kernel;
  // The tag of the call that issued it, which all the work of a graph launch shares. That call may not be in the trace.
  uint64_t work = 0;
  int64_t start = 0, end = 0;                    // on the clock of Call::start_time; the end is not before the start
  uint32_t device = 0, context = 0, stream = 0;  // CUPTI's numbers, not handles
  uint64_t bytes = 0;
  std::string_view
      name;  // a kernel's mangled name, a direction such as "HtoD", or "memset"; lasts as long as the trace

  uint64_t duration() const { return static_cast<uint64_t>(end - start); }
};

// The body of a record. `now` is the record's own time, on the clock that `work` was timed by.
void write_gpu_work(Encoder& out, const GpuWork& work, uint64_t name_id, int64_t now);

}  // namespace cudump
