#include "dump/scans/scanner.h"

#include <sys/mman.h>

#include <thread>

#include "driver/scan/job.h"
#include "driver/scan/kernel.h"
#include "dump/record/recording.h"
#include "dump/record/slow_path.h"

namespace cudump::scans {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t slots = 1 << 15, results_size = slots * ScanJob::slot_size, saved_size = uint64_t{64} << 20;

constinit std::atomic<Scanner*> scanner = nullptr;

void warn_of(const std::string& cause) {
  with_lock([&] { Recording::get().warn("some tensors are not scanned: " + cause); });
}

uint64_t tail_of(uint64_t size) {
  return (size - std::min(size, most_slack_in(size))) / ScanJob::alignment * ScanJob::alignment;
}

// Nothing unless the call is one copy, which fills the tensor from its start.
std::optional<uint64_t> bytes_copied_into(const Scan& scan, const data::Request& request) {
  if (!scan.has(Scan::is_copied) || request.copies.size() != 1) return std::nullopt;
  const Range& target = request.copies.front().to;
  const bool is_one_piece = target.begin() == scan.address && target.end() == scan.address + target.bytes();
  return is_one_piece && target.bytes() <= scan.size ? std::optional(target.bytes()) : std::nullopt;
}

}  // namespace

Scanner& Scanner::get() {
  if (Scanner* const known = scanner) return *known;
  const std::lock_guard lock(state_lock());
  // The child of a fork has a recording of its own.
  static const int forgets = pthread_atfork(nullptr, nullptr, [] { keep_reachable(scanner.exchange(nullptr)); });
  static_cast<void>(forgets);
  if (!scanner) scanner = new Scanner;
  return *scanner;
}

// Its holder may be waiting for work that needs this thread's next call.
std::unique_lock<std::timed_mutex> Scanner::take_lock() {
  const std::chrono::seconds patience(is_stuck_ ? 0 : settings().wait_seconds);
  // ThreadSanitizer knows of timed locks only by this clock.
  return {lock_, std::chrono::system_clock::now() + patience + 1s};
}

std::optional<Queue> Scanner::queue_of(CUstream stream) {
  CUcontext current = nullptr, of_stream = nullptr;
  unsigned long long id = 0;
  CUdevice device = 0;
  const bool is_known = CUDUMP_ASK(*driver_, cuCtxGetCurrent, &current) == CUDA_SUCCESS &&
                        CUDUMP_ASK(*driver_, cuStreamGetCtx, stream, &of_stream) == CUDA_SUCCESS &&
                        CUDUMP_ASK(*driver_, cuCtxGetId, current, &id) == CUDA_SUCCESS &&
                        CUDUMP_ASK(*driver_, cuCtxGetDevice, &device) == CUDA_SUCCESS;
  if (is_known && of_stream != current) warn_of("a call's stream is not of the current context");
  return is_known && of_stream == current ? std::optional(Queue{stream, id + 1, device}) : std::nullopt;
}

Result<Scanner::Kit> Scanner::make_kit() {
  // It is the tracer's own, so that it can be read after the driver has shut down.
  if (!results_) {
    void* const mapped = mmap(nullptr, results_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return fail("there is no memory for their results");
    madvise(mapped, results_size, MADV_DONTFORK);  // or a fork would leave the GPU writing to the child's pages
    results_ = static_cast<char*>(mapped);
  }
  Kit kit;
  const OwnCalls& driver = *driver_;
  if (CUDUMP_ASK(driver, cuMemHostGetDevicePointer_v2, &kit.results, results_, 0) != CUDA_SUCCESS) {
    CUDUMP_TRY(CUDUMP_CALL(driver, cuMemHostRegister_v2, results_, results_size,
                           CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP));
    CUDUMP_TRY(CUDUMP_CALL(driver, cuMemHostGetDevicePointer_v2, &kit.results, results_, 0));
  }
  CUmodule module = nullptr;
  CUstream own = nullptr;
  CUDUMP_TRY(CUDUMP_CALL(driver, cuModuleLoadData, &module, kernel_ptx().c_str()));
  CUDUMP_TRY(CUDUMP_CALL(driver, cuModuleGetFunction, &kit.kernel, module, scan_kernel_name));
  CUDUMP_TRY(CUDUMP_CALL(driver, cuMemAlloc_v2, &kit.sums, results_size + saved_size));
  kit.saved = kit.sums + results_size;
  CUDUMP_TRY(CUDUMP_CALL(driver, cuStreamCreate, &own, CU_STREAM_NON_BLOCKING));
  CUDUMP_TRY(CUDUMP_CALL(driver, cuMemsetD8Async, kit.sums, 0, results_size, own));
  CUDUMP_TRY(CUDUMP_CALL(driver, cuStreamSynchronize, own));
  CUDUMP_ASK(driver, cuStreamDestroy_v2, own);
  return kit;
}

const Scanner::Kit* Scanner::kit_for(const Queue& queue) {
  const auto [known, is_new] = kits_.try_emplace(queue.context);
  if (!is_new) return known->second ? &*known->second : nullptr;
  const RelaxedCapture relaxed(*driver_);
  const Result<Kit> made = make_kit();
  if (!made) warn_of(made.error());
  return made ? &known->second.emplace(*made) : nullptr;
}

// The room for saved bytes is a ring, and each piece lies in it whole.
uint64_t Scanner::take_room(uint64_t size) {
  const uint64_t room = (size / ScanJob::alignment + 1) * ScanJob::alignment;
  if (saved_end_ % saved_size + room > saved_size) saved_end_ += saved_size - saved_end_ % saved_size;
  saved_end_ += room;
  return saved_end_ - room;
}

// The first `early` come before the call.
std::vector<Scanner::Planned> Scanner::plan(const data::Request& request, const Queue& queue, size_t& early) {
  std::vector<Planned> before, after;
  const uint64_t saved_start = saved_end_;
  for (Scan& scan : LiveMemory::get().reached_by(request, queue)) {
    scan.call = last_number_ + 1;
    Planned planned{scan, queue.stream}, baseline = planned;
    baseline.scan.flags |= Scan::is_baseline;
    if (const auto copied = scan.has(Scan::is_new) ? bytes_copied_into(scan, request) : std::nullopt) {
      planned.scan.size = *copied;
      planned.scan.flags |= Scan::is_exact;
      baseline.scan.flags = Scan::is_baseline | Scan::is_copied;
      after.insert(after.end(), {planned, baseline});
      continue;
    }
    const bool saves_tail = scan.has(Scan::is_new) && settings().checksums && saved_end_ - saved_start < saved_size / 2;
    if (saves_tail) {
      planned.tail = baseline.tail = tail_of(scan.size);
      planned.saved_at = baseline.saved_at = take_room(scan.size - planned.tail);
      baseline.saves = true;
    }
    if (scan.has(Scan::is_new)) before.push_back(baseline);
    after.push_back(planned);
  }
  early = before.size();
  before.insert(before.end(), after.begin(), after.end());
  for (Planned& planned : before) planned.room_from = saved_start;
  return before;
}

std::optional<Pending> Scanner::before(const data::Request& request) {
  const auto lock = take_lock();
  if (!lock || !driver_) return std::nullopt;
  auto status = CU_STREAM_CAPTURE_STATUS_NONE;
  const bool is_known =
      request.queues && CUDUMP_ASK(*driver_, cuStreamIsCapturing, request.stream, &status) == CUDA_SUCCESS;
  if (!request.queues || status != CU_STREAM_CAPTURE_STATUS_NONE) LiveMemory::get().note_node(request);
  const std::optional<Queue> queue =
      is_known && status == CU_STREAM_CAPTURE_STATUS_NONE ? queue_of(request.stream) : std::nullopt;
  if (!queue) return std::nullopt;
  size_t early = 0;
  const std::vector<Planned> planned = plan(request, *queue, early);
  if (LiveMemory::get().has_left_out()) warn_of("an allocation with no tensors in it is larger than --capture-limit");
  if (planned.empty() || !kit_for(*queue)) return std::nullopt;
  const auto has_room = [&] {
    return under_way_.empty() ||
           (under_way_.size() + planned.size() <= slots && saved_end_ - under_way_.front().room_from <= saved_size);
  };
  if (planned.size() > slots) warn_of(fmt::format("a call reaches more than {}", slots / 2));
  if (planned.size() > slots || !wait_until(has_room)) return std::nullopt;
  const uint64_t first = stored_ + under_way_.size();
  under_way_.insert(under_way_.end(), planned.begin(), planned.end());
  has_any_ = true;
  launch(*queue, first, first + early);
  ++last_number_;
  return Pending{last_number_, *queue, first + early, first + planned.size()};
}

void Scanner::after(const Pending& pending) {
  const std::lock_guard lock(lock_);
  if (driver_) launch(pending.queue, pending.first, pending.end);
}

void Scanner::launch(const Queue& queue, uint64_t first, uint64_t end) {
  const Kit& kit = *kit_for(queue);
  while (first != end) {
    ScanJob job{kit.sums, kit.results};
    const uint64_t count = std::min<uint64_t>(end - first, job.items.size());
    uint32_t blocks = 0;
    for (uint64_t index = 0; index < count; ++index) {
      const Planned& planned = under_way_[first + index - stored_];
      const uint32_t own_blocks = ScanJob::blocks_for(planned.scan.size);
      job.items[index] = {planned.scan.address,
                          planned.scan.size,
                          planned.tail,
                          kit.saved + planned.saved_at % saved_size,
                          static_cast<uint32_t>((first + index) % slots),
                          blocks,
                          own_blocks,
                          planned.saves};
      blocks += own_blocks;
    }
    std::array<void*, 1> parameters{&job};
    const CUresult result = CUDUMP_ASK(*driver_, cuLaunchKernel, kit.kernel, blocks, 1, 1, ScanJob::threads, 1, 1, 0,
                                       queue.stream, parameters.data(), nullptr);
    for (uint64_t index = 0; result != CUDA_SUCCESS && index < count; ++index)
      under_way_[first + index - stored_].is_lost = true;
    first += count;
  }
}

ScanSums& Scanner::result_at(uint64_t place) const {
  return *reinterpret_cast<ScanSums*>(results_ + place % slots * ScanJob::slot_size);
}

bool Scanner::is_over(uint64_t place) const {
  return under_way_[place - stored_].is_lost ||
         std::atomic_ref(result_at(place).is_done).load(std::memory_order_acquire) != 0;
}

void Scanner::store() {
  for (; !under_way_.empty() && is_over(stored_); ++stored_) {
    Planned& planned = under_way_.front();
    planned.scan.sums = std::exchange(result_at(stored_), {});
    if (!writer_) with_lock([&] { writer_.emplace(Recording::get(), Recording::get().pool(), scans_lane); });
    if (writer_ && !planned.is_lost)
      writer_->add(RecordKind::definition, ticks(),
                   {reinterpret_cast<const char*>(&planned.scan), sizeof planned.scan});
    under_way_.pop_front();
  }
  has_any_ = !under_way_.empty();
}

// Once a wait has been in vain, the program is not held up again until the GPU has caught up.
bool Scanner::wait_until(const std::function<bool()>& is_enough) {
  const auto start = std::chrono::steady_clock::now();
  const std::chrono::seconds patience(is_stuck_ ? 0 : settings().wait_seconds);
  for (store(); !is_enough(); store()) {
    if (std::chrono::steady_clock::now() - start >= patience) {
      is_stuck_ = true;
      warn_of("the GPU was still busy after --capture-wait");
      return false;
    }
    std::this_thread::sleep_for(20us);
  }
  is_stuck_ = is_stuck_ && !under_way_.empty();
  return true;
}

void Scanner::store_finished() {
  if (!has_any_) return;
  if (const std::unique_lock lock(lock_, std::try_to_lock); lock) store();
}

// A graph's memory is not there until the graph runs, and a pool's may be the host's or another device's.
bool Scanner::is_ready_on_device(uint64_t address, const data::Request& request, int device) {
  auto status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (request.queues) CUDUMP_ASK(*driver_, cuStreamIsCapturing, request.stream, &status);
  if (status != CU_STREAM_CAPTURE_STATUS_NONE) return false;
  unsigned type = 0;
  int ordinal = -1;
  std::array keys{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, 2> values{&type, &ordinal};
  CUDUMP_ASK(*driver_, cuPointerGetAttributes, keys.size(), keys.data(), values.data(), address);
  return type == CU_MEMORYTYPE_DEVICE && ordinal == device;
}

void Scanner::note_allocations(const data::Request& request) {
  for (const data::Request::Extent& extent : request.allocated) {
    // A mapping may lack access, and to read managed memory would move it.
    if (!extent.starts_unwritten || extent.is_mapping || extent.size == 0) continue;
    const auto lock = take_lock();
    const std::optional<Queue> queue = lock && driver_ ? queue_of(request.stream) : std::nullopt;
    if (queue && is_ready_on_device(extent.address, request, queue->device))
      LiveMemory::get().add_allocation(extent.address, extent.size, queue->context);
  }
}

void Scanner::before_free(const data::Request& request) {
  for (const data::Request::Extent& extent : request.freed) {
    const auto lock = take_lock();
    const uint64_t size = LiveMemory::get().remove(extent.address, extent.size);
    const auto is_clear = [&] {
      for (uint64_t place = stored_; place < stored_ + under_way_.size(); ++place) {
        const Planned& planned = under_way_[place - stored_];
        const bool is_in_order = request.queues && planned.stream == request.stream;
        if (planned.scan.address - extent.address < size && !is_in_order && !is_over(place)) return false;
      }
      return true;
    };
    if (lock) wait_until(is_clear);
  }
}

// The GPU may have faulted, or the driver shut down, so this waits only while results keep coming.
void Scanner::store_last() {
  const auto lock = take_lock();
  if (!lock) return;
  store();
  for (uint64_t known = UINT64_MAX; !under_way_.empty() && stored_ != known; store()) {
    known = stored_;
    std::this_thread::sleep_for(50ms);
  }
  while (!under_way_.empty()) {
    under_way_.front().is_lost = true;
    store();
  }
  driver_.reset();
}

void store_last_scans() {
  if (Scanner* const started = scanner) started->store_last();
}

}  // namespace cudump::scans
