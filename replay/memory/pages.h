// Device memory at recorded addresses, made with the driver's calls for virtual memory.
#pragma once

#include "driver/driver.h"
#include "replay/memory/allocations.h"

namespace cudump::replay {

class Pages {
 public:
  // Reserves as many of these addresses as the driver grants. It needs a context.
  Pages(const Driver& driver, const SpanSet& wanted);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  bool covers(Span span) const;
  // Puts memory of the current device behind all of the span. What is new is zeroed.
  CUresult map(Span span, const Allocations& live);
  // Takes back the memory in the span that no allocation needs. No work may be using it.
  void release(Span span, const Allocations& live);

 private:
  struct Mapping {
    Span span;
    CUdevice device;
  };

  bool reserve(Span span);
  CUresult map_new(Span span, CUdevice device);
  CUresult zero(Span span);

  const Driver& driver_;
  size_t granule_ = 0;
  std::vector<Span> reserved_;
  std::map<uint64_t, Mapping> mappings_;  // by their ends
};

}  // namespace cudump::replay
