// Finds the GPU work of each call, in bounded memory.
#pragma once

#include <deque>
#include <queue>

#include "trace/calls/call.h"
#include "trace/read/gpu_work_reader.h"

namespace cudump {

class GpuJoin {
 public:
  // Work is stored as it ends, which is only roughly the order of its calls. A window of this many pieces sorts it.
  static constexpr size_t usual_window = size_t{1} << 15;
  // Work that ended later than the window allows for is held apart, up to this many pieces for each process.
  static constexpr size_t most_late = size_t{1} << 20;

  explicit GpuJoin(Run& run, size_t window = usual_window) : run_(run), window_(window) {}

  // In the order that it began; valid until the next use. Quick if calls come in the order of the trace.
  const std::vector<GpuWork>& work_of(const Call& call) { return work_of(*call.process, call.tag(work_tag)); }
  const std::vector<GpuWork>& work_of(const Process& process, uint64_t work);

 private:
  struct Later {
    bool operator()(const GpuWork& a, const GpuWork& b) const { return a.work > b.work; }
  };
  // One pass over a process's work, which gives it by rising number. What is late is left out.
  struct Pass {
    GpuWorkReader reader;
    uint64_t unread;
    std::priority_queue<GpuWork, std::vector<GpuWork>, Later> window = {};
    uint64_t last_given = 0;
  };
  struct Source {
    uint64_t count = 0;  // when first read; a running process adds more
    std::multimap<uint64_t, GpuWork> late;
    std::optional<Pass> pass;
    std::deque<GpuWork> recent;
    uint64_t forgotten = 0;  // the highest number that has left `recent`
  };

  template <class OnLate>
  std::optional<GpuWork> next(Pass& pass, const OnLate& on_late) const;
  void survey(const Process& process, Source& source);

  Run& run_;
  size_t window_;
  std::unordered_map<const Process*, Source> sources_;
  std::vector<GpuWork> found_;
};

}  // namespace cudump
