#pragma once

#include "replay/calls/deeds.h"
#include "trace/read/files/trace_files.h"

namespace cudump::replay {

// Finds the module of a kernel that no public call has given out. cuFFT gets its kernels from an export table.
class UnlistedKernels {
 public:
  struct Found {
    Value kernel, module;
    std::string_view name;
  };

  explicit UnlistedKernels(const TraceFiles& files) : files_(files) {}

  void note(const Call& call, const Deeds& deeds);
  // Of a kernel that the call is the first to use. It is taken to be in the newest module that has one of its name.
  std::optional<Found> find_new(const Call& call, const Deeds& deeds);

 private:
  struct Module {
    Value handle;
    std::string image;
  };

  const TraceFiles& files_;
  std::vector<Module> modules_;
  std::unordered_map<uint64_t, uint64_t> owners_;  // of each kernel that is known
};

}  // namespace cudump::replay
