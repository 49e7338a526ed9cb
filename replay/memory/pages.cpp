#include "replay/memory/pages.h"

#include <algorithm>
#include <optional>

namespace cudump::replay {
namespace {

CUmemAllocationProp memory_on(CUdevice device) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
  return properties;
}

std::vector<Span> in_blocks(const SpanSet& wanted, uint64_t size) {
  SpanSet rounded;
  for (const Span& span : wanted.spans()) rounded.add(span.rounded(size));
  return rounded.spans();
}

}  // namespace

// The driver grants a wish for an address only if it is for whole blocks. Large ones are few, and are granted unless
// they touch something of the driver's own.
Pages::Pages(const Driver& driver, const SpanSet& wanted) : driver_(driver) {
  constexpr uint64_t large_block = uint64_t{1} << 30, small_block = uint64_t{32} << 20;
  CUdevice device = 0;
  CUDUMP_ASK(driver, cuCtxGetDevice, &device);
  const CUmemAllocationProp properties = memory_on(device);
  CUDUMP_ASK(driver, cuMemGetAllocationGranularity, &granule_, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  if (granule_ == 0) return;
  for (const uint64_t block : {large_block, small_block})
    for (const Span& span : in_blocks(wanted, block))
      if (!covers(span) && reserve(span)) reserved_.push_back(span);
}

Pages::~Pages() {
  release({0, UINT64_MAX}, Allocations());
  for (const Span& span : reserved_) CUDUMP_ASK(driver_, cuMemAddressFree, span.begin, span.size());
}

bool Pages::reserve(Span span) {
  CUdeviceptr granted = 0;
  if (CUDUMP_ASK(driver_, cuMemAddressReserve, &granted, span.size(), 0, span.begin, 0) != CUDA_SUCCESS) return false;
  if (granted != span.begin) CUDUMP_ASK(driver_, cuMemAddressFree, granted, span.size());
  return granted == span.begin;
}

bool Pages::covers(Span span) const {
  return std::ranges::any_of(reserved_,
                             [&](const Span& ours) { return ours.holds(span.begin) && span.end <= ours.end; });
}

// On a stream of its own, since the default one may be held up by a capture.
CUresult Pages::zero(Span span) {
  CUstream stream = nullptr;
  if (const CUresult made = CUDUMP_ASK(driver_, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING)) return made;
  CUresult result = CUDUMP_ASK(driver_, cuMemsetD8Async, span.begin, 0, span.size(), stream);
  if (result == CUDA_SUCCESS) result = CUDUMP_ASK(driver_, cuStreamSynchronize, stream);
  CUDUMP_ASK(driver_, cuStreamDestroy, stream);
  return result;
}

CUresult Pages::map_new(Span span, CUdevice device) {
  const CUmemAllocationProp properties = memory_on(device);
  CUmemGenericAllocationHandle memory = 0;
  if (const CUresult made = CUDUMP_ASK(driver_, cuMemCreate, &memory, span.size(), &properties, 0)) return made;
  const CUresult mapped = CUDUMP_ASK(driver_, cuMemMap, span.begin, span.size(), 0, memory, 0);
  CUDUMP_ASK(driver_, cuMemRelease, memory);  // It lasts for as long as it is mapped.
  if (mapped != CUDA_SUCCESS) return mapped;
  mappings_[span.end] = {span, device};
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  if (const CUresult opened = CUDUMP_ASK(driver_, cuMemSetAccess, span.begin, span.size(), &access, 1)) return opened;
  return zero(span);
}

CUresult Pages::map(Span span, const Allocations& live) {
  CUdevice device = 0;
  if (const CUresult known = CUDUMP_ASK(driver_, cuCtxGetDevice, &device)) return known;
  span = span.rounded(granule_);
  for (uint64_t at = span.begin; at < span.end;) {
    const auto next = mappings_.upper_bound(at);
    const std::optional<Mapping> kept = next == mappings_.end() ? std::nullopt : std::optional(next->second);
    if (kept && kept->span.holds(at)) {
      if (kept->device != device) release(kept->span, live);
      if (mappings_.contains(kept->span.end)) at = kept->span.end;
      continue;
    }
    const Span gap{at, kept ? std::min(span.end, kept->span.begin) : span.end};
    if (const CUresult mapped = map_new(gap, device)) return mapped;
    at = gap.end;
  }
  return CUDA_SUCCESS;
}

void Pages::release(Span span, const Allocations& live) {
  for (auto next = mappings_.upper_bound(span.begin); next != mappings_.end() && next->second.span.begin < span.end;) {
    const Span mapped = next->second.span;
    if (live.any_in(mapped)) {
      ++next;
      continue;
    }
    CUDUMP_ASK(driver_, cuMemUnmap, mapped.begin, mapped.size());
    next = mappings_.erase(next);
  }
}

}  // namespace cudump::replay
