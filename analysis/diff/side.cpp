#include "analysis/diff/side.h"

#include <algorithm>

#include "base/text.h"
#include "trace/calls/capture.h"

namespace cudump::diff {
namespace {

constexpr uint32_t most_subjects = (1 << 20) - 1;
constexpr uint32_t unfinished_result = 0xfff;
// Indices are 32 bits.
constexpr uint64_t most_calls = 2'000'000'000;
constexpr size_t recent_form_count = 1 << 16;

uint32_t result_of(const Call& call) {
  if (!call.finished()) return unfinished_result;
  return call.failed() ? 1 + call.result.bits % (unfinished_result - 1) : 0;
}

class Loader {
 public:
  Loader(const Rules& rules, Subjects& subjects, size_t calls_in_process)
      : flattener_(rules), subjects_(subjects), calls_in_process_(calls_in_process) {}

  // False if there are too many.
  bool add(Call& call, CallSource& source) {
    const uint64_t key = flattener_.key_for(call, call.body);
    if (known_forms_.find(key)) {
      add_repeats(call, source);
    } else {
      if (!source.add_values(call)) return true;
      const bool is_compared = flattener_.flatten(call, Flattener::Detail::digest);
      if (flattener_.is_landmark()) side_.landmarks.push_back({static_cast<uint32_t>(call.seq), is_compared});
      const uint32_t new_form = is_compared ? add_flattened(call) : left_out;
      if (flattener_.is_repeatable() && call.exit_tags.kind != Kind::map) known_forms_.place(key) = new_form;
      if (is_compared && current_->references.size() > most_calls) return false;
    }
    ++side_.calls;
    return side_.calls <= most_calls;
  }

  bool saw_event_pool() const { return flattener_.saw_event_pool(); }

  Side finish() {
    for (SideProcess& process : side_.processes) process.names = std::move(flattener_.objects_of(*process.process));

    return std::move(side_);
  }

 private:
  static constexpr uint32_t left_out = UINT32_MAX;

  SideProcess& process_of(const Call& call) {
    if (!current_ || current_->process != call.process || thread_number_ != call.thread) switch_to(call);
    return *current_;
  }

  // The call, whose form is known, and those behind it as far as theirs are.
  [[gnu::flatten]] void add_repeats(const Call& call, CallSource& source) {
    uint64_t seq = call.seq;
    const auto add_known = [&](Repeat repeat) {
      const uint32_t* form = known_forms_.find(flattener_.key_for(call, repeat.body));
      if (!form) return false;
      flattener_.repeat(call, *form != left_out);
      if (*form != left_out) add_item(process_of(call), *form, seq);
      ++seq;
      return true;
    };
    add_known({call.body, 0});
    side_.calls += source.pass_repeats(add_known);
  }

  void add_item(SideProcess& process, uint32_t form, uint64_t seq) {
    ++side_.compared;
    process.threads[thread_].push_back(static_cast<ItemIndex>(process.items.size()));
    process.items.push_back({form, static_cast<uint32_t>(seq)});
  }

  // Gives its form.
  uint32_t add_flattened(const Call& call) {
    SideProcess& process = process_of(call);
    const auto index = static_cast<ItemIndex>(process.items.size());

    uint64_t shape = flattener_.name_hash(), opaque = 0;
    references_.clear();
    for (const Leaf& leaf : flattener_.leaves()) {
      const uint64_t hash = mix((leaf.opaque ? opaque : shape) + (leaf.object != 0), leaf.position + leaf.value);
      opaque = leaf.opaque ? hash : opaque;
      shape = leaf.opaque ? shape : hash;
      if (leaf.object != 0) references_.push_back({leaf.object, leaf.opaque});
    }
    for (auto id = static_cast<ObjectId>(process.objects.size()); id <= objects_->last(); ++id)
      process.objects.push_back({hash_of(objects_->noun(id)), (*objects_)[id].created ? index : no_item});

    const uint32_t form = form_of(call, shape, static_cast<uint32_t>(opaque));
    add_item(process, form, call.seq);
    if (const uint64_t data = call.exit_tags.kind == Kind::map ? call.tag(data_tag) : 0)
      process.checksums.push_back({index, data, call.tag(trimmed_data_tag), call.tag(inputs_tag),
                                   call.tag(data_size_tag), call.tag(ordinal_tag), flattener_.kernel()});
    return form;
  }
  uint32_t form_of(const Call& call, uint64_t shape, uint32_t opaque) {
    SideProcess& process = *current_;
    uint64_t hash = shape + opaque;
    for (const Reference reference : references_) hash = mix(hash, reference.object);
    uint32_t& index = recent_forms_[hash % recent_form_count];
    const uint32_t result = result_of(call);
    if (index < process.forms.size()) {
      const Form& known = process.forms[index];
      if (known.shape == shape && known.opaque == opaque && known.result == result &&
          subject_hashes_[known.subject] == flattener_.subject() &&
          std::ranges::equal(process.references_in(index), references_))
        return index;
    }
    const auto [subject, is_new] = subject_ids_.try_emplace(flattener_.subject());
    if (is_new) {
      subject->second = subjects_.add(flattener_);
      subject_hashes_.resize(std::max<size_t>(subject_hashes_.size(), subject->second + 1));
      subject_hashes_[subject->second] = subject->first;
    }
    process.references.insert(process.references.end(), references_.begin(), references_.end());
    process.forms.push_back({shape, opaque, static_cast<uint32_t>(process.references.size()), subject->second, result});
    index = static_cast<uint32_t>(process.forms.size() - 1);
    return index;
  }

  [[gnu::noinline]] void switch_to(const Call& call) {
    SideProcess*& process = processes_[call.process];
    if (!process) process = &side_.processes.emplace_back(SideProcess{call.process});
    process->items.reserve(calls_in_process_);
    const auto [thread, is_new] = threads_.try_emplace({call.process, call.thread}, process->threads.size());
    if (is_new) process->threads.emplace_back();
    current_ = process;
    objects_ = &flattener_.objects_of(*call.process);
    thread_number_ = call.thread;
    thread_ = thread->second;
  }

  Flattener flattener_;
  Memo<uint32_t> known_forms_;
  Subjects& subjects_;
  size_t calls_in_process_;  // 0 if unknown
  Side side_;
  std::unordered_map<uint64_t, uint32_t> subject_ids_;
  std::vector<uint64_t> subject_hashes_;
  std::vector<Reference> references_;                                              // of the call in hand
  std::vector<uint32_t> recent_forms_ = std::vector<uint32_t>(recent_form_count);  // by hash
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

Result<Side> load_side(Run& run, const Rules& rules, Subjects& subjects, std::atomic<bool>& found_event_pool) {
  const auto source = run.read();
  constexpr uint64_t most_reserved = 1 << 24;  // an index may be forged
  Loader loader(rules, subjects,
                run.processes().size() == 1 ? std::min(source->count().value_or(0), most_reserved) : 0);
  while (Call* call = source->next_outline()) {
    if (!loader.add(*call, *source))
      return fail("a run with more than {} calls, or uses of objects, cannot be compared", most_calls);
    if (loader.saw_event_pool() && !rules.options.strict) found_event_pool = true;
    if (found_event_pool) break;
  }
  return loader.finish();
}

}  // namespace cudump::diff
