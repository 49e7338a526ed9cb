#pragma once

#include <sys/mman.h>

#include "base/result.h"
#include "base/text.h"
#include "replay/memory/allocations.h"

namespace cudump::replay {

// Stands for the program's own memory that copies and registrations name. It takes room only where it is touched.
class PageableMemory {
 public:
  PageableMemory() = default;
  PageableMemory(const PageableMemory&) = delete;
  PageableMemory& operator=(const PageableMemory&) = delete;
  ~PageableMemory() {
    for (const Allocation& part : parts_.remove({0, UINT64_MAX}, false))
      munmap(reinterpret_cast<void*>(part.actual), part.span.size());
  }

  Result<> add(const SpanSet& pages) {
    for (const Span& span : pages.spans()) {
      void* const memory =
          mmap(nullptr, span.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (memory == MAP_FAILED)
        return fail("there is no room for {} of host memory: {}", size_text(span.size()), error_text());
      parts_.add({span, Allocation::Kind::registered, reinterpret_cast<uintptr_t>(memory)});
    }
    return {};
  }
  const Allocation* at(uint64_t address) const { return parts_.at(address); }

 private:
  Allocations parts_;
};

}  // namespace cudump::replay
