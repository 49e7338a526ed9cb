#include "replay/capture/placement.h"

namespace cudump::replay {

void Placement::place(const Span& span, CUdeviceptr address) {
  for (size_t index = 0; index < capture_.buffers.size(); ++index) {
    const Capture::Buffer& buffer = capture_.buffers[index];
    if (!buffer.global.empty() || !span.holds(buffer.address)) continue;
    addresses_[index] = address + (buffer.address - span.begin);
    allocations_.add({{buffer.address, buffer.address + buffer.size}, Allocation::Kind::plain, addresses_[index]});
  }
}

Result<CUdeviceptr> Placement::plain_memory(size_t size) {
  CUdeviceptr address = 0;
  CUDUMP_TRY(CUDUMP_CALL(driver_, cuMemAlloc, &address, size));
  releases_.add([this, address] { return CUDUMP_CALL(driver_, cuMemFree, address); });
  return address;
}

Result<> Placement::allocate(bool relocate) {
  constexpr uint64_t plain_alignment = 256;  // of what cuMemAlloc returns
  // Buffers that touch stay side by side: a tensor may span several.
  SpanSet wanted;
  for (const Capture::Buffer& buffer : capture_.buffers)
    if (buffer.global.empty()) wanted.add(Span{buffer.address, buffer.address + buffer.size}.rounded(plain_alignment));
  if (!relocate) pages_.emplace(driver_, wanted);
  for (const Span& span : wanted.spans()) {
    const bool can_map = pages_ && pages_->covers(span);
    if (const CUresult mapped = can_map ? pages_->map(span, allocations_) : CUDA_SUCCESS)
      return fail("its memory cannot be mapped: {}", driver_.name_of(mapped));
    const Result<CUdeviceptr> address = can_map ? span.begin : plain_memory(span.size());
    CUDUMP_TRY(address);
    place(span, *address);
  }
  return {};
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
    allocations_.add({{buffer.address, buffer.address + size}, Allocation::Kind::variable, addresses_[index]});
  }
  return {};
}

size_t Placement::moved_buffers() const {
  size_t moved = 0;
  for (size_t index = 0; index < capture_.buffers.size(); ++index)
    moved += capture_.buffers[index].global.empty() && addresses_[index] != capture_.buffers[index].address;
  return moved;
}

}  // namespace cudump::replay
