// Each thread writes its tensors' events to a second lane, so readers of calls never meet them.
#include "dump/tensors/events.h"

#include "dump/record/recording.h"
#include "dump/record/slow_path.h"
#include "dump/record/write_records.h"
#include "dump/scans/live_memory.h"

namespace cudump::tensors {
namespace {

// A forked worker frees its parent's tensors, which is no reason to start a recording.
[[gnu::noinline]] Lane* lane_for_tensors() {
  bool is_recording = false;
  if (settings().records_tensors()) with_lock([&] { is_recording = Recording::if_started() != nullptr; });
  Lane* const lane = is_recording ? take_lane() : nullptr;
  if (!lane || lane->tensors) return lane;
  with_lock([&] {
    Recording& recording = Recording::get();
    lane->tensors = std::make_unique<LaneWriter>(recording, recording.pool(), first_tensor_lane + lane->writer.lane());
    lane->tells_of_tensors = settings().scans_data();
  });
  return lane->tensors ? lane : nullptr;
}

[[gnu::noinline]] void add_slowly(const Lane& lane, const TensorEvent& event) {
  guarded([&] {
    lane.tensors->add(RecordKind::definition, ticks(), {reinterpret_cast<const char*>(&event), sizeof event});
    if (lane.tells_of_tensors) scans::LiveMemory::get().apply(event);
  });
}

}  // namespace

[[gnu::hot]] void record(TensorEvent::Kind kind, const void* address, uint64_t size, int device) noexcept {
  Lane* lane = this_thread.lane;
  if (!lane || lane->writing || !lane->tensors) [[unlikely]] {
    lane = lane_for_tensors();
    if (!lane) return;
  }
  start_writing(*lane);
  const TensorEvent event{bits_of(address), size, lane->python.find(), static_cast<int16_t>(device), kind};
  LaneWriter& writer = *lane->tensors;
  if (writer.is_full() || writer.is_copied() || lane->tells_of_tensors) [[unlikely]] {
    add_slowly(*lane, event);
  } else {
    std::memcpy(writer.room().data(), &event, sizeof event);
    writer.commit_in_place({RecordKind::definition, 0, 0, sizeof event, ticks()});
  }
  stop_writing(*lane);
}

}  // namespace cudump::tensors

// See include/cudump/plugin.h.
extern "C" [[gnu::visibility("default")]] void cudump_tensor_born(const void* address, size_t size, int device) {
  cudump::tensors::record(cudump::TensorEvent::Kind::born, address, size, device);
}

extern "C" [[gnu::visibility("default")]] void cudump_tensor_freed(const void* address) {
  cudump::tensors::record(cudump::TensorEvent::Kind::freed, address, 0, 0);
}
