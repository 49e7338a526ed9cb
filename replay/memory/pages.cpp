#include "replay/memory/pages.h"

#include <sys/mman.h>

namespace cudump::replay {
namespace {

// The driver grants a wish for an address only if it is for whole large blocks.
constexpr uint64_t cluster_alignment = uint64_t{1} << 30;

CUmemAllocationProp memory_on(CUdevice device) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
  return properties;
}

bool hold_addresses(Span span) {
  void* const wanted = reinterpret_cast<void*>(span.begin);
  void* const held = mmap(wanted, span.size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (held != wanted && held != MAP_FAILED) munmap(held, span.size());
  return held == wanted;
}

}  // namespace

Pages::Pages(const SpanSet& wanted, bool as_recorded) : as_recorded_(as_recorded) {
  SpanSet rounded;
  for (const Span& span : wanted.spans()) rounded.add(span.rounded(cluster_alignment));
  for (const Span& span : rounded.spans()) clusters_.push_back({span, !as_recorded && hold_addresses(span)});
}

Pages::~Pages() {
  if (granule_ != 0) release({0, UINT64_MAX}, Allocations());
  for (const Cluster& cluster : clusters_) {
    if (cluster.is_held) munmap(reinterpret_cast<void*>(cluster.span.begin), cluster.span.size());
    if (cluster.actual != 0) CUDUMP_ASK(*driver_, cuMemAddressFree, cluster.actual, cluster.span.size());
  }
}

bool Pages::reserve(Cluster& cluster) {
  const auto reserve_at = [&](uint64_t wish) {
    return CUDUMP_ASK(*driver_, cuMemAddressReserve, &cluster.actual, cluster.span.size(), 0, wish, 0) == CUDA_SUCCESS;
  };
  return (as_recorded_ && reserve_at(cluster.span.begin)) || reserve_at(0);
}

bool Pages::start(const Driver& driver) {
  if (driver_) return granule_ != 0;
  driver_ = &driver;
  CUdevice device = 0;
  CUDUMP_ASK(driver, cuCtxGetDevice, &device);
  const CUmemAllocationProp properties = memory_on(device);
  size_t granule = 0;
  CUDUMP_ASK(driver, cuMemGetAllocationGranularity, &granule, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  if (granule != 0 && std::ranges::all_of(clusters_, [&](Cluster& cluster) { return reserve(cluster); }))
    granule_ = granule;
  return granule_ != 0;
}

uint64_t Pages::place_of(uint64_t recorded) const {
  for (const Cluster& cluster : clusters_)
    if (cluster.span.holds(recorded)) return cluster.actual + (recorded - cluster.span.begin);
  return recorded;
}

// On a stream of its own, since the default one may be held up by a capture.
CUresult Pages::zero(CUdeviceptr address, size_t size) {
  CUstream stream = nullptr;
  if (const CUresult made = CUDUMP_ASK(*driver_, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING)) return made;
  CUresult result = CUDUMP_ASK(*driver_, cuMemsetD8Async, address, 0, size, stream);
  if (result == CUDA_SUCCESS) result = CUDUMP_ASK(*driver_, cuStreamSynchronize, stream);
  CUDUMP_ASK(*driver_, cuStreamDestroy, stream);
  return result;
}

CUresult Pages::map_new(Span span, CUdevice device) {
  const CUmemAllocationProp properties = memory_on(device);
  const CUdeviceptr address = place_of(span.begin);
  CUmemGenericAllocationHandle memory = 0;
  if (const CUresult made = CUDUMP_ASK(*driver_, cuMemCreate, &memory, span.size(), &properties, 0)) return made;
  const CUresult mapped = CUDUMP_ASK(*driver_, cuMemMap, address, span.size(), 0, memory, 0);
  CUDUMP_ASK(*driver_, cuMemRelease, memory);  // It lasts for as long as it is mapped.
  if (mapped != CUDA_SUCCESS) return mapped;
  mappings_[span.end] = {span, device};
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  if (const CUresult opened = CUDUMP_ASK(*driver_, cuMemSetAccess, address, span.size(), &access, 1)) return opened;
  return zero(address, span.size());
}

CUresult Pages::map(Span span, const Allocations& live) {
  CUdevice device = 0;
  if (const CUresult known = CUDUMP_ASK(*driver_, cuCtxGetDevice, &device)) return known;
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
    CUDUMP_ASK(*driver_, cuMemUnmap, place_of(mapped.begin), mapped.size());
    next = mappings_.erase(next);
  }
}

}  // namespace cudump::replay
