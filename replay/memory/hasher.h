// Hashes device memory with the tracer's own kernel, so the hashes are those of `run --checksums`.
#pragma once

#include "driver/driver.h"
#include "replay/memory/allocations.h"

namespace cudump::replay {

// What it takes from a context lasts as long as that does.
class Hasher {
 public:
  // Of actual addresses, each a multiple of ScanJob::alignment. It runs in the stream, and waits for it.
  Result<std::vector<uint64_t>> hash(const Driver& driver, CUstream stream, const std::vector<Span>& spans);

 private:
  struct Kit {
    CUfunction kernel = nullptr;
    CUdeviceptr sums = 0;
  };

  Result<Kit> kit_for(const Driver& driver, CUstream stream);

  std::map<std::pair<CUcontext, unsigned long long>, Kit> kits_;
};

}  // namespace cudump::replay
