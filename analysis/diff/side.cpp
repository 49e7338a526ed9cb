#include "analysis/diff/side.h"

#include "trace/text.h"

namespace cudump::diff {
namespace {

constexpr uint32_t most_subjects = (1 << 20) - 1;
constexpr uint32_t unfinished_result = 0xfff;
// Indices are 32 bits.
constexpr uint64_t most_calls = 2'000'000'000;

uint32_t result_of(const Call& call) {
  if (!call.finished()) return unfinished_result;
  return call.failed() ? 1 + call.result.bits % (unfinished_result - 1) : 0;
}

class Loader {
 public:
  Loader(const Rules& rules, Subjects& subjects) : flattener_(rules), subjects_(subjects) {}

  bool add(const Call& call) {
    if (++side_.calls > most_calls) return false;
    if (!flattener_.flatten(call)) return true;
    ++side_.compared;
    if (flattener_.is_landmark()) side_.landmarks.push_back(static_cast<uint32_t>(call.seq));
    if (!current_ || current_->process != call.process || thread_number_ != call.thread) switch_to(call);
    SideProcess& process = *current_;
    const auto index = static_cast<ItemIndex>(process.items.size());

    uint64_t shape = flattener_.name_hash(), opaque = 0;
    for (const Leaf& leaf : flattener_.leaves()) {
      uint64_t& hash = leaf.opaque ? opaque : shape;
      hash = mix(hash + (leaf.object != 0), leaf.position + leaf.value);
      if (leaf.object != 0) process.references.push_back({leaf.object, leaf.opaque});
    }
    for (auto id = static_cast<ObjectId>(process.objects.size()); id <= objects_->last(); ++id)
      process.objects.push_back({hash_of(objects_->noun(id)), (*objects_)[id].created ? index : no_item});

    const auto [subject, is_new] = subject_ids_.try_emplace(flattener_.subject());
    if (is_new) subject->second = subjects_.add(flattener_);
    process.items.push_back({shape, static_cast<uint32_t>(opaque), static_cast<uint32_t>(call.seq),
                             static_cast<uint32_t>(process.references.size()), subject->second, result_of(call)});
    process.threads[thread_].push_back(index);
    return process.references.size() <= most_calls;
  }

  Side finish() {
    for (SideProcess& process : side_.processes) process.names = std::move(flattener_.objects_of(*process.process));
    side_.has_event_pool = flattener_.saw_event_pool();
    return std::move(side_);
  }

 private:
  void switch_to(const Call& call) {
    SideProcess*& process = processes_[call.process];
    if (!process) process = &side_.processes.emplace_back(SideProcess{call.process});
    const auto [thread, is_new] = threads_.try_emplace({call.process, call.thread}, process->threads.size());
    if (is_new) process->threads.emplace_back();
    current_ = process;
    objects_ = &flattener_.objects_of(*call.process);
    thread_number_ = call.thread;
    thread_ = thread->second;
  }

  Flattener flattener_;
  Subjects& subjects_;
  Side side_;
  std::unordered_map<uint64_t, uint32_t> subject_ids_;
  std::map<const Process*, SideProcess*> processes_;
  std::map<std::pair<const Process*, uint32_t>, size_t> threads_;
  SideProcess* current_ = nullptr;
  ObjectTracker* objects_ = nullptr;
  uint32_t thread_number_ = 0;
  size_t thread_ = 0;
};

}  // namespace

uint32_t Subjects::add(const Flattener& call) {
  const std::lock_guard lock(lock_);
  const auto [entry, is_new] = by_hash_.try_emplace(call.subject(), std::min<size_t>(subjects_.size(), most_subjects));
  if (is_new && subjects_.size() <= most_subjects) {
    const uint16_t function = functions_.try_emplace(call.name_hash(), functions_.size()).first->second;
    subjects_.push_back(
        {function, call.traits(), call.name(), call.kernel() ? printable(call.kernel()->signature) : ""});
  }
  return entry->second;
}

void read_calls(RecordedRun& run, const Options& options, std::string_view stage,
                const std::function<bool(Call&)>& visit) {
  static std::mutex progress_lock;
  const std::unique_ptr<CallSource> source = run.read();
  uint64_t count = 0;
  for (Call* call = nullptr; (call = source->next()) && visit(*call);) {
    if (++count % (1 << 18) != 0 || !options.progress) continue;
    const std::lock_guard lock(progress_lock);
    options.progress(stage, count);
  }
}

Result<Side> load_side(RecordedRun& run, const Rules& rules, Subjects& subjects) {
  Loader loader(rules, subjects);
  bool fits = true;
  read_calls(run, rules.options, "reading", [&](const Call& call) { return fits = loader.add(call); });
  if (!fits) return fail("a run with more than {} calls, or uses of objects, cannot be compared", most_calls);
  return loader.finish();
}

}  // namespace cudump::diff
