// `run --find-nan`, and `--checksums` where there are tensors: the tracer's own kernel reads what each call reaches,
// in the call's stream. The host does not wait for it, unless it is far ahead.
#pragma once

#include <deque>

#include "dump/record/own_calls.h"
#include "dump/scans/live_memory.h"
#include "trace/write/lane_writer.h"

namespace cudump::scans {

// What is left to do once the call has been made.
struct Pending {
  uint64_t number;
  Queue queue;
  uint64_t first, end;  // places in the row of all scans
};

// For any thread. Hold no state lock.
class Scanner {
 public:
  static Scanner& get();

  std::optional<Pending> before(const data::Request& request);
  void after(const Pending& pending);
  void note_allocations(const data::Request& request);
  // A stale word may have sent a scan into this memory, from a stream that the program does not wait for.
  void before_free(const data::Request& request);
  void store_finished();
  // At exit.
  void store_last();

 private:
  struct Planned {
    Scan scan;
    CUstream stream;
    uint64_t tail = UINT64_MAX;
    uint64_t saved_at = 0, room_from = 0;  // among all bytes ever saved: its own, and those of its call
    bool saves = false, is_lost = false;
  };
  // What the kernel needs in one context.
  struct Kit {
    CUfunction kernel = nullptr;
    CUdeviceptr sums = 0, saved = 0, results = 0;
  };

  std::unique_lock<std::timed_mutex> take_lock();
  std::optional<Queue> queue_of(CUstream stream);
  bool is_ready_on_device(uint64_t address, const data::Request& request, int device);
  Result<Kit> make_kit();
  const Kit* kit_for(const Queue& queue);
  uint64_t take_room(uint64_t size);
  std::vector<Planned> plan(const data::Request& request, const Queue& queue, size_t& early);
  void launch(const Queue& queue, uint64_t first, uint64_t end);
  ScanSums& result_at(uint64_t place) const;
  bool is_over(uint64_t place) const;
  void store();
  bool wait_until(const std::function<bool()>& is_enough);

  std::timed_mutex lock_;
  std::optional<OwnCalls> driver_{std::in_place};
  std::map<uint64_t, std::optional<Kit>> kits_;  // by context
  char* results_ = nullptr;
  std::optional<LaneWriter> writer_;
  std::deque<Planned> under_way_;
  uint64_t stored_ = 0;  // the place of the first of those
  uint64_t last_number_ = 0, saved_end_ = 0;
  std::atomic<bool> has_any_ = false, is_stuck_ = false;
};

void store_last_scans();

}  // namespace cudump::scans
