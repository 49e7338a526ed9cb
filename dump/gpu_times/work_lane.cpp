#include "dump/gpu_times/work_lane.h"

#include "dump/record/recording.h"
#include "dump/record/slow_path.h"
#include "trace/calls/gpu_work.h"

namespace cudump::gpu_times {
namespace {

using Type = GpuWork::Type;

std::string_view direction_name(uint8_t kind) {
  constexpr std::array names{"copy", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD", "DtoA", "DtoD", "HtoH", "PtoP"};
  static_assert(CUPTI_ACTIVITY_MEMCPY_KIND_HTOD == 1 && CUPTI_ACTIVITY_MEMCPY_KIND_PTOP == names.size() - 1);
  return names[kind < names.size() ? kind : 0];
}

// Its work number is CUPTI's correlation id so far.
template <class Activity>
GpuWork work_of(const CUpti_Activity* any, Type type) {
  const auto& record = *reinterpret_cast<const Activity*>(any);
  GpuWork work{type,
               record.correlationId,
               static_cast<int64_t>(record.start),
               static_cast<int64_t>(record.end),
               record.deviceId,
               record.contextId,
               record.streamId,
               0,
               "memset"};
  if constexpr (requires { record.bytes; }) work.bytes = record.bytes;
  if constexpr (requires { record.copyKind; }) work.name = direction_name(record.copyKind);
  if constexpr (requires { record.name; }) work.name = record.name ? record.name : "(unknown kernel)";
  return work;
}

std::optional<GpuWork> work_of(const CUpti_Activity* record) {
  switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: return work_of<CUpti_ActivityKernel10>(record, Type::kernel);
    case CUPTI_ACTIVITY_KIND_MEMCPY: return work_of<CUpti_ActivityMemcpy6>(record, Type::copy);
    case CUPTI_ACTIVITY_KIND_MEMCPY2: return work_of<CUpti_ActivityMemcpyPtoP4>(record, Type::copy);
    case CUPTI_ACTIVITY_KIND_MEMSET: return work_of<CUpti_ActivityMemset4>(record, Type::memset);
    default: return std::nullopt;
  }
}

}  // namespace

WorkLane::WorkLane() : claimed_(settings().omits_calls() || settings().reads_data() ? size_t{1} << 18 : 0) {}

// CUPTI's ids have 32 bits, and a long run uses them all. This is the nearest number with those low bits.
uint64_t WorkLane::widen(uint32_t correlation) const {
  const uint64_t recent = recent_work_.load(std::memory_order_relaxed);
  const int64_t wide = static_cast<int64_t>(recent) + static_cast<int32_t>(correlation - static_cast<uint32_t>(recent));
  return wide < 0 ? correlation : wide;
}

uint64_t WorkLane::claim(uint32_t correlation) noexcept {
  const uint64_t work = widen(correlation);
  // Seldom written, since all threads read it.
  if (work > recent_work_.load(std::memory_order_relaxed) + (1 << 20)) recent_work_ = work;
  if (!claimed_.empty()) claimed_[work % claimed_.size()] = work;
  return work;
}

uint64_t WorkLane::name_id(std::string_view name) {
  const auto [entry, is_new] = name_ids_.try_emplace(std::string(name), name_ids_.size());
  const uint64_t id = entry->second;
  if (is_new)
    Recording::get().define(gpu_name_definition, [&](Encoder& out) {
      out.key("id").unsigned_int(id);
      out.key("name").string(name);
    });
  return id;
}

void WorkLane::store(const std::vector<const CUpti_Activity*>& records, Moment now, size_t dropped) {
  const std::lock_guard lock(state_lock());
  Recording& recording = Recording::get();
  if (!writer_) writer_.emplace(recording, recording.pool(), gpu_lane);
  dropped_ += dropped;
  // At once, as the program may not live to its exit.
  if (dropped_ != 0) recording.warn("GPU times are incomplete: CUPTI has dropped records");
  for (const CUpti_Activity* record : records) {
    std::optional<GpuWork> work = work_of(record);
    if (!work) continue;
    if (work->work != 0) work->work = widen(static_cast<uint32_t>(work->work));
    if (!claimed_.empty() && claimed_[work->work % claimed_.size()] < work->work) continue;
    if (work->start <= 0 || work->end < work->start) {
      ++untimed_;
      continue;
    }
    const uint64_t id = name_id(work->name);
    if (writer_->is_full()) writer_->take_next_chunk(now.ticks);
    Encoder out = writer_->begin();
    write_gpu_work(out, *work, id, static_cast<int64_t>(now.nanoseconds));
    writer_->commit(out, RecordKind::definition, now.ticks);
  }
}

void WorkLane::tell_losses() const {
  const std::lock_guard lock(state_lock());
  if (dropped_ != 0) Recording::get().notice(fmt::format("records of GPU work that CUPTI dropped: {}", dropped_));
  if (untimed_ != 0)
    Recording::get().notice(
        fmt::format("kernels, copies and memsets that had not ended, and have no GPU time: {}", untimed_));
}

}  // namespace cudump::gpu_times
