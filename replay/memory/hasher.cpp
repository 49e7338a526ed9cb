#include "replay/memory/hasher.h"

#include "base/numbers.h"
#include "driver/scan/job.h"
#include "driver/scan/kernel.h"
#include "trace/format/scan.h"

namespace cudump::replay {
namespace {

constexpr size_t slots_size = ScanJob().items.size() * ScanJob::slot_size;

}  // namespace

Result<Hasher::Kit> Hasher::kit_for(const Driver& driver, CUstream stream) {
  CUcontext context = nullptr;
  unsigned long long id = 0;  // A handle comes again after a reset.
  CUDUMP_TRY(CUDUMP_CALL(driver, cuCtxGetCurrent, &context));
  CUDUMP_ASK(driver, cuCtxGetId, context, &id);
  if (const auto known = kits_.find({context, id}); known != kits_.end()) return known->second;
  Kit kit;
  CUmodule module = nullptr;
  CUDUMP_TRY(CUDUMP_CALL(driver, cuModuleLoadData, &module, scans::kernel_ptx().c_str()));
  CUDUMP_TRY(CUDUMP_CALL(driver, cuModuleGetFunction, &kit.kernel, module, scan_kernel_name));
  CUDUMP_TRY(CUDUMP_CALL(driver, cuMemAlloc, &kit.sums, 2 * slots_size));
  CUDUMP_TRY(CUDUMP_CALL(driver, cuMemsetD8Async, kit.sums, 0, slots_size, stream));
  kits_[{context, id}] = kit;
  return kit;
}

Result<std::vector<uint64_t>> Hasher::hash(const Driver& driver, CUstream stream, const std::vector<Span>& spans) {
  std::vector<uint64_t> hashes;
  const RelaxedCapture relaxed(driver);
  while (hashes.size() < spans.size()) {
    const Result<Kit> kit = kit_for(driver, stream);
    CUDUMP_TRY(kit);
    ScanJob job{kit->sums, kit->sums + slots_size};
    const auto count = static_cast<uint32_t>(std::min(spans.size() - hashes.size(), job.items.size()));
    uint32_t blocks = 0;
    for (uint32_t slot = 0; slot < count; ++slot) {
      const Span& span = spans[hashes.size() + slot];
      job.items[slot] = {
          span.begin, span.size(), UINT64_MAX, kit->sums, slot, blocks, ScanJob::blocks_for(span.size())};
      blocks += job.items[slot].blocks;
    }
    std::array<void*, 1> parameters{&job};
    std::array<char, slots_size> results{};
    CUDUMP_TRY(CUDUMP_CALL(driver, cuLaunchKernel, kit->kernel, blocks, 1, 1, ScanJob::threads, 1, 1, 0, stream,
                           parameters.data(), nullptr));
    CUDUMP_TRY(CUDUMP_CALL(driver, cuMemcpyDtoHAsync, results.data(), job.results, results.size(), stream));
    CUDUMP_TRY(CUDUMP_CALL(driver, cuStreamSynchronize, stream));
    for (size_t slot = 0; slot < count; ++slot)
      hashes.push_back(load<ScanSums>(&results[slot * ScanJob::slot_size]).hash);
  }
  return hashes;
}

}  // namespace cudump::replay
