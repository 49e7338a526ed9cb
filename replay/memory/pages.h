// Device memory at recorded addresses, made with the driver's calls for virtual memory.
#pragma once

#include "driver/driver.h"
#include "replay/memory/allocations.h"

namespace cudump::replay {

class Pages {
 public:
  // Unless they are `as_recorded`, the spans get other addresses. Those that are near each other stay as far apart.
  Pages(const SpanSet& wanted, bool as_recorded);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  // Needs a context. False if the driver has no virtual memory. Only the first use does anything.
  bool start(const Driver& driver);
  uint64_t place_of(uint64_t recorded) const;
  // Puts memory of the current device behind all of the span. What is new is zeroed.
  CUresult map(Span span, const Allocations& live);
  // Takes back the memory in the span that no allocation needs. No work may be using it.
  void release(Span span, const Allocations& live);

 private:
  struct Cluster {
    Span span;
    bool is_held = false;  // by a mapping of nothing, so that the driver cannot choose it
    CUdeviceptr actual = 0;
  };
  struct Mapping {
    Span span;
    CUdevice device;
  };

  bool reserve(Cluster& cluster);
  CUresult map_new(Span span, CUdevice device);
  CUresult zero(CUdeviceptr address, size_t size);

  const Driver* driver_ = nullptr;
  bool as_recorded_;
  size_t granule_ = 0;  // 0 without virtual memory
  std::vector<Cluster> clusters_;
  std::map<uint64_t, Mapping> mappings_;  // by their ends
};

}  // namespace cudump::replay
