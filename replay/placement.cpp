#include "replay/placement.h"

namespace cudump::replay {
namespace {

// The driver hands out addresses in blocks of this size, and grants only a wish for whole ones.
constexpr uint64_t address_block = uint64_t{32} << 20;
// Of what cuMemAlloc returns.
constexpr uint64_t plain_alignment = 256;

CUmemAllocationProp memory_on(CUdevice device) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
  return properties;
}

}  // namespace

// Buffers that touch stay side by side: a tensor may span several.
std::vector<Placement::Span> Placement::spans(uint64_t unit) const {
  std::vector<Span> spans;
  for (const auto& [address, buffer] : allocations_) {
    const Span span{address / unit * unit, (address + capture_.buffers[buffer].size + unit - 1) / unit * unit};
    if (spans.empty() || spans.back().end < span.begin) spans.push_back(span);
    spans.back().end = span.end;
  }
  return spans;
}

void Placement::place(const Span& span, CUdeviceptr address) {
  for (auto at = allocations_.lower_bound(span.begin); at != allocations_.lower_bound(span.end); ++at)
    addresses_[at->second] = address + (at->first - span.begin);
}

Result<> Placement::map(uint64_t granule, bool relocate) {
  for (const Span& span : spans(std::max(granule, address_block))) {
    const uint64_t size = span.end - span.begin;
    CUdeviceptr address = 0;
    do {
      if (relocate || !CUDUMP_CALL(driver_, cuMemAddressReserve, &address, size, 0, span.begin, 0))
        CUDUMP_TRY(CUDUMP_CALL(driver_, cuMemAddressReserve, &address, size, 0, 0, 0));
      releases_.add([this, address, size] { return CUDUMP_CALL(driver_, cuMemAddressFree, address, size); });
    } while (relocate && address == span.begin);
    place(span, address);
  }

  const CUmemAllocationProp properties = memory_on(driver_.device());
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  for (const Span& span : spans(granule)) {
    const auto [recorded, buffer] = *allocations_.lower_bound(span.begin);
    const CUdeviceptr address = addresses_[buffer] - (recorded - span.begin);
    const uint64_t size = span.end - span.begin;
    CUmemGenericAllocationHandle memory = 0;
    CUDUMP_TRY(CUDUMP_CALL(driver_, cuMemCreate, &memory, size, &properties, 0));
    releases_.add([this, memory] { return CUDUMP_CALL(driver_, cuMemRelease, memory); });
    CUDUMP_TRY(CUDUMP_CALL(driver_, cuMemMap, address, size, 0, memory, 0));
    releases_.add([this, address, size] { return CUDUMP_CALL(driver_, cuMemUnmap, address, size); });
    CUDUMP_TRY(CUDUMP_CALL(driver_, cuMemSetAccess, address, size, &access, 1));
  }
  return {};
}

Result<CUdeviceptr> Placement::plain_memory(size_t size) {
  CUdeviceptr address = 0;
  CUDUMP_TRY(CUDUMP_CALL(driver_, cuMemAlloc, &address, size));
  releases_.add([this, address] { return CUDUMP_CALL(driver_, cuMemFree, address); });
  return address;
}

Result<> Placement::allocate_plainly() {
  for (const Span& span : spans(plain_alignment))
    CUDUMP_TRY(plain_memory(span.end - span.begin).map([&](CUdeviceptr address) { place(span, address); }));
  return {};
}

Result<> Placement::allocate(bool relocate) {
  for (size_t index = 0; index < capture_.buffers.size(); ++index)
    (capture_.buffers[index].global.empty() ? allocations_ : globals_)[capture_.buffers[index].address] = index;
  const CUmemAllocationProp properties = memory_on(driver_.device());
  size_t granule = 0;
  const Result<> can_map =
      CUDUMP_CALL(driver_, cuMemGetAllocationGranularity, &granule, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  return can_map && granule != 0 ? map(granule, relocate) : allocate_plainly();
}

Result<> Placement::find_globals(CUmodule module) {
  for (size_t index = 0; index < capture_.buffers.size(); ++index) {
    const Capture::Buffer& buffer = capture_.buffers[index];
    if (buffer.global.empty()) continue;
    size_t size = buffer.size;
    if (!CUDUMP_CALL(driver_, cuModuleGetGlobal, &addresses_[index], &size, module, buffer.global.c_str()))
      CUDUMP_TRY(plain_memory(buffer.size).map([&](CUdeviceptr address) { addresses_[index] = address; }));
    if (size != buffer.size)
      return fail("the module's variable {} has {} bytes, not {}", buffer.global, size, buffer.size);
  }
  return {};
}

size_t Placement::moved_buffers() const {
  return std::ranges::count_if(allocations_,
                               [&](const auto& entry) { return addresses_[entry.second] != entry.first; });
}

bool Placement::relocate_word(char* at, uint64_t word) const {
  // A pointer just past the end of one buffer counts only if it is in no other.
  for (const uint64_t inside : {word, word - 1}) {
    for (const auto* buffers : {&globals_, &allocations_}) {
      const auto next = buffers->upper_bound(inside);
      if (next == buffers->begin()) continue;
      const auto [recorded, buffer] = *std::prev(next);
      if (inside - recorded >= capture_.buffers[buffer].size) continue;
      const uint64_t moved = addresses_[buffer] + (word - recorded);
      std::memcpy(at, &moved, sizeof moved);
      return moved != word;
    }
  }
  return false;
}

size_t Placement::relocate_memory(std::string& bytes) const {
  size_t count = 0;
  for_each_possible_pointer(bytes, [&](size_t offset, uint64_t word) { count += relocate_word(&bytes[offset], word); });
  return count;
}

size_t Placement::relocate_parameter(std::string& bytes) const {
  size_t count = 0;
  for_each_possible_pointer_in_parameter(
      std::string(bytes), [&](size_t offset, uint64_t word) { count += relocate_word(&bytes[offset], word); });
  return count;
}

}  // namespace cudump::replay
