#include "dump/faults/breadcrumbs.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>

#include "dump/attach/hooks.h"
#include "dump/python/interpreter.h"
#include "dump/record/lanes.h"
#include "dump/record/own_calls.h"
#include "dump/record/recording.h"
#include "dump/record/settings.h"
#include "dump/record/slow_path.h"
#include "dump/record/wrapper.h"
#include "formatters/checked_read.h"
#include "trace/calls/aftermath.h"

namespace cudump {
namespace {

constexpr size_t page_bytes = Breadcrumb::slots * sizeof(uint32_t);

// Work that runs in order, and so shares a word: a stream by its id, or in a capture by its handle.
struct Trail {
  uint64_t capture, stream;

  auto operator<=>(const Trail&) const = default;
};

// Use it under the state lock.
struct Page {
  Recording* recording;
  std::filesystem::path file = {};
  char* words = nullptr;
  std::map<Trail, uint32_t> slots = {};

  static Page*& current() {
    static constinit Page* page = nullptr;
    return page;
  }

  static Page& get() {
    // The child of a fork has a recording of its own.
    if (current() && current()->recording == &Recording::get()) return *current();
    keep_reachable(std::exchange(current(), new Page{&Recording::get()}));
    if (const Result<> made = current()->create(); !made)
      Recording::get().warn("launches leave no breadcrumbs: " + made.error());
    return *current();
  }

  // The driver refuses to register a page of a file on disk.
  Result<> create() {
    if (recording->folder().empty()) return fail("no trace is being recorded");
    const std::string name = fmt::format("{}-{:x}", getpid(), recording->process().start_time());
    const std::filesystem::path path = breadcrumb_file_named(name);
    const Descriptor made(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!made) return fail("cannot create {}: {}", path.native(), error_text());
    file = path;
    recording->define(breadcrumb_file_definition, [&](Encoder& out) { out.key("name").text(name); });
    const bool has_room = within_file_size_limit(page_bytes) && write_all(made.get(), std::string(page_bytes, '\0'));
    void* const mapped =
        has_room ? mmap(nullptr, page_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, made.get(), 0) : MAP_FAILED;
    if (mapped == MAP_FAILED) return fail("cannot map {}: {}", path.native(), error_text());
    words = static_cast<char*>(mapped);
    return {};
  }
};

constinit std::atomic<uint32_t> last_number = 0;
constinit std::atomic<uint64_t> captures_begun = 0;

// 0 is left out.
uint32_t next_number() {
  const uint32_t number = ++last_number;
  return number != 0 ? number : next_number();
}

CUstream stream_meant_by(CUstream stream) {
  const bool is_per_thread = !stream && std::string_view(wrappers()[this_thread.open.id]->name).ends_with("_ptsz");
  return is_per_thread ? CU_STREAM_PER_THREAD : stream;
}

}  // namespace

// What one lane knows, so that a launch takes no lock.
class BreadcrumbWriter {
 public:
  static BreadcrumbWriter* of_thread() {
    Lane* const lane = take_lane();
    if (lane && !lane->breadcrumbs) lane->breadcrumbs = new BreadcrumbWriter;
    return lane ? lane->breadcrumbs : nullptr;
  }

  // A graph runs many times, so it starts by taking back what its last run wrote.
  void start_captured_trail(CUstream stream) {
    if (!is_captured(stream)) return;
    const Trail trail{captures_begun, bits_of(stream)};
    if (!slots_.contains(trail)) write(stream, trail);
  }

  // The number is taken once the launch is in its stream, so a word never passes a launch that has not ended.
  Breadcrumb leave(CUstream stream) {
    if (is_captured(stream)) return write(stream, {captures_begun, bits_of(stream)});
    unsigned long long id = 0;
    return CUDUMP_ASK(driver_, cuStreamGetId, stream, &id) == CUDA_SUCCESS ? write(stream, {0, id}) : Breadcrumb{};
  }

 private:
  bool is_captured(CUstream stream) const {
    if (captures_begun.load(std::memory_order_relaxed) == 0) return false;
    auto status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUDUMP_ASK(driver_, cuStreamIsCapturing, stream, &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  std::optional<uint32_t> slot_of(Trail trail) {
    std::optional<uint32_t> slot;
    with_lock([&] {
      Page& page = Page::get();
      words_ = page.words;
      if (page.slots.size() == Breadcrumb::slots && !page.slots.contains(trail))
        return page.recording->warn(fmt::format("only {} streams and captures leave breadcrumbs", Breadcrumb::slots));
      if (words_) slot = page.slots.try_emplace(trail, page.slots.size()).first->second;
    });
    if (slot) slots_[trail] = *slot;
    return slot;
  }

  // The end of a context takes its registration with it, so each new trail looks again.
  void find_page() {
    auto mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    const bool is_relaxed = CUDUMP_ASK(driver_, cuThreadExchangeStreamCaptureMode, &mode) == CUDA_SUCCESS;
    if (CUDUMP_ASK(driver_, cuMemHostGetDevicePointer_v2, &on_device_, words_, 0) != CUDA_SUCCESS) {
      CUDUMP_ASK(driver_, cuMemHostRegister_v2, words_, page_bytes,
                 CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
      if (CUDUMP_ASK(driver_, cuMemHostGetDevicePointer_v2, &on_device_, words_, 0) != CUDA_SUCCESS) on_device_ = 0;
    }
    if (is_relaxed) CUDUMP_ASK(driver_, cuThreadExchangeStreamCaptureMode, &mode);
  }

  // The body of a conditional node, and a graph that a kernel launches, may hold a memset and no plain write.
  CUresult store(CUstream stream, CUdeviceptr word, uint32_t number, bool is_captured) const {
    if (is_captured) return CUDUMP_ASK(driver_, cuMemsetD32Async, word, number, 1, stream);
    return CUDUMP_ASK(driver_, cuStreamWriteValue32_v2, stream, word, number, 0);
  }

  Breadcrumb write(CUstream stream, Trail trail) {
    const auto known = slots_.find(trail);
    const bool is_new = known == slots_.end();
    const std::optional<uint32_t> slot = is_new ? slot_of(trail) : known->second;
    if (!slot) return {};
    if (is_new || on_device_ == 0) find_page();
    const Breadcrumb crumb{*slot, next_number()};
    const CUdeviceptr word = on_device_ + sizeof(uint32_t) * crumb.slot;
    if (on_device_ != 0 && store(stream, word, crumb.number, trail.capture != 0) == CUDA_SUCCESS) return crumb;
    on_device_ = 0;
    return {};
  }

  OwnCalls driver_;
  std::map<Trail, uint32_t> slots_;
  char* words_ = nullptr;
  CUdeviceptr on_device_ = 0;
};

void store_breadcrumbs() {
  const Page* const page = Page::current();
  if (!page || page->recording != Recording::if_started()) return;
  if (page->words)
    page->recording->define(breadcrumbs_definition, [&](Encoder& out) {
      out.key("page").blob(Kind::bytes, page->words, page->slots.size() * sizeof(uint32_t));
    });
  unlink(page->file.c_str());
}

void note_capture_for_breadcrumbs() noexcept { ++captures_begun; }

void hooks::launching(CUstream stream) noexcept {
  if (!settings().breadcrumbs || captures_begun.load(std::memory_order_relaxed) == 0) return;
  guarded([&] {
    if (BreadcrumbWriter* writer = BreadcrumbWriter::of_thread()) writer->start_captured_trail(stream_meant_by(stream));
  });
}

void hooks::launched(bool succeeded, CUstream stream) noexcept {
  Lane* const lane = this_thread.lane;
  const bool is_recorded = lane && lane->depth != 0;
  if (!settings().breadcrumbs || !succeeded || !is_recorded) return;
  guarded([&] {
    const Breadcrumb crumb = BreadcrumbWriter::of_thread()->leave(stream_meant_by(stream));
    if (crumb) lane->late.numbers.add(breadcrumb_tag, std::bit_cast<uint64_t>(crumb));
    if (!python::interpreter) tag_with_stack(lane->late.numbers);
    lane->has_late = true;
  });
}

void hooks::launching(const CUlaunchConfig* config) noexcept {
  if (settings().breadcrumbs && is_readable(config, sizeof *config)) launching(config->hStream);
}

void hooks::launched(bool succeeded, const CUlaunchConfig* config) noexcept {
  if (succeeded && config) launched(true, config->hStream);
}

}  // namespace cudump
