#include "analysis/diff/side.h"

#include <algorithm>
#include <bit>
#include <future>

#include "analysis/diff/chains.h"
#include "analysis/diff/tensors/allocator_calls.h"
#include "base/text.h"
#include "trace/data/capture.h"

namespace cudump::diff {
namespace {

constexpr uint32_t most_subjects = (1 << 20) - 1;

// Indices are 32 bits.
constexpr uint64_t most_calls = 2'000'000'000, most_tensors = most_calls / 2;
constexpr size_t recent_form_count = 1 << 14;
constexpr uint64_t telling_share = 16;  // of a run, from which the size of its lists is guessed

uint32_t result_of(const Call& call) {
  if (!call.finished()) return unfinished_result;
  return call.failed() ? 1 + call.result.bits % (chain_result - 1) : 0;
}

class Loader {
 public:
  Loader(Run& run, const Rules& rules, CallFilter filter, Subjects& subjects)
      : run_(run),
        by_tensor_(rules.by_tensor),
        flattener_(run, rules),
        filter_(std::move(filter)),
        subjects_(subjects),
        chain_(subjects) {}

  // False if there are too many.
  bool add(Call& call, CallSource& source) {
    const uint64_t key = flattener_.key_for(call, call.body);
    if (const KnownForm* known = known_forms_.find(key)) {
      add_known(call, *known, source);
    } else {
      if (!source.add_values(call)) return true;
      if (by_tensor_) older_objects_ = flattener_.objects_of(*call.process).last();
      const bool is_compared = flattener_.flatten(call, {.digest = true});
      if (flattener_.is_landmark()) side_.landmarks.push_back({static_cast<uint32_t>(call.seq), is_compared});
      const KnownForm new_form = is_compared ? add_flattened(call) : KnownForm{left_out, false};
      if (flattener_.is_repeatable() && call.exit_tags.kind != Kind::map) known_forms_.place(key) = new_form;
      if (is_compared && !has_room()) return false;
    }
    ++side_.calls;
    return side_.calls <= most_calls;
  }

  bool saw_event_pool() const { return flattener_.saw_event_pool(); }

  // A list that doubles is copied into fresh pages each time, so the rest of the run is taken to be like its start.
  void expect(uint64_t all_calls) {
    const double growth = 1.1 * static_cast<double>(all_calls) /
                          static_cast<double>(std::max(side_.calls, all_calls / telling_share) + 1);
    const auto make_room = [&](auto&... lists) { (lists.reserve(static_cast<size_t>(growth * lists.size())), ...); };
    for (SideProcess& process : side_.processes) {
      make_room(process.items, process.forms, process.references, process.tensor_calls, process.tensor_uses);
      std::ranges::for_each(process.threads, make_room);
    }
  }

  Side finish() {
    end_chain();
    for (SideProcess& process : side_.processes) {
      if (const model::CachedMemory* cached = flattener_.cached_memory_of(*process.process))
        side_.compared -= remove_allocator_calls(process, *cached, subjects_);
      process.names = std::move(flattener_.objects_of(*process.process));
    }
    return std::move(side_);
  }

 private:
  static constexpr uint32_t left_out = UINT32_MAX;

  // The tag is more of the hash, which spares a look at a form that is another.
  struct RecentForm {
    uint32_t index, tag;
  };
  struct KnownForm {
    uint32_t form;
    bool is_query;
  };

  bool has_room() const {
    return std::max(current_->references.size(), current_->tensor_uses.size()) <= most_calls &&
           current_->tensors <= most_tensors;
  }

  SideProcess& process_of(const Call& call) {
    if (!current_ || current_->process != call.process || thread_number_ != call.thread) switch_to(call);
    return *current_;
  }

  // The call, whose form is known, and the queries behind it as far as theirs are.
  [[gnu::noinline, gnu::flatten]] void add_known(const Call& call, KnownForm first, CallSource& source) {
    flattener_.repeat(call, first.form != left_out);
    const uint64_t era = flattener_.era_for(call);
    if (first.form == left_out) {
      side_.calls += source.pass_repeats([&](Repeat repeat) {
        const KnownForm* known = known_forms_.find(key_of(repeat.body, era));
        return known && known->form == left_out;
      });
      return;
    }
    process_of(call);
    add_call(first, call.seq);
    if (!first.is_query) return;
    const size_t passed = source.pass_repeats([&](Repeat repeat) {
      const KnownForm* known = known_forms_.find(key_of(repeat.body, era));
      return known && known->is_query && chain_.append(known->form);
    });
    side_.calls += passed;
    side_.compared += passed;
  }

  void add_call(KnownForm known, uint64_t seq) {
    ++side_.compared;
    if (!known.is_query || !chain_.is_continued_by(seq)) end_chain();
    if (known.is_query)
      chain_.add(known.form, seq);
    else
      add_item({known.form, static_cast<uint32_t>(seq)});
  }

  void add_item(Item item) {
    current_->threads[thread_].push_back(static_cast<ItemIndex>(current_->items.size()));
    current_->items.push_back(item);
  }

  [[gnu::noinline]] void end_chain() {
    if (const std::optional<Item> chain = current_ ? chain_.take(*current_) : std::nullopt) add_item(*chain);
  }

  [[gnu::noinline]] KnownForm add_flattened(const Call& call) {
    SideProcess& process = process_of(call);

    uint64_t shape = flattener_.name_hash(), opaque = 0;
    references_.clear();
    for (const Leaf& leaf : flattener_.leaves()) {
      const uint64_t block_offset = leaf.object != 0 ? leaf.value & block_offset_mask : 0;
      const uint64_t value = leaf.opaque ? leaf.value : leaf.value - block_offset;
      // A sum, so that no leaf waits for the one before. Its position keeps their order.
      const uint64_t hash = mix(leaf.position ^ uint64_t{leaf.object != 0} << 63, value);
      opaque += hash * leaf.opaque;
      shape += hash * !leaf.opaque;
      if (leaf.object == 0) continue;
      const bool is_made =
          leaf.object >= process.objects.size() && call.function->hands_out && (*objects_)[leaf.object].created;
      references_.push_back({leaf.object, leaf.opaque, static_cast<uint32_t>(block_offset / block_alignment), is_made});
    }
    const DataSums sums = sums_of(call);
    const bool shows_objects = process.objects.size() <= objects_->last();
    const bool only_asks = flattener_.traits().only_asks && call.succeeded() && opaque == 0 && sums.data == 0;
    if (by_tensor_ && only_asks && is_asked_again(call, shape)) return {left_out, false};
    const bool is_query = only_asks && !shows_objects;
    const KnownForm known{form_of(call, shape, static_cast<uint32_t>(opaque)), is_query};
    add_call(known, call.seq);
    const KnownForm for_repeats = by_tensor_ && only_asks ? KnownForm{left_out, false} : known;
    if (is_query) return for_repeats;
    if (!flattener_.tensor_uses().empty()) add_tensor_uses(call);

    const auto index = static_cast<ItemIndex>(process.items.size() - 1);
    for (auto id = static_cast<ObjectId>(process.objects.size()); id <= objects_->last(); ++id)
      process.objects.push_back(
          {hash_of(objects_->noun(id)), (*objects_)[id].created && id > older_objects_ ? index : no_item});

    if (sums.data != 0) process.checksums.push_back({sums, index, call.tag(ordinal_tag), flattener_.kernel()});
    return for_repeats;
  }

  DataSums sums_of(const Call& call) {
    if (!current_->has_checksums) return {};
    if (call.tag(data_tag) != 0)
      return {call.tag(data_tag), call.tag(trimmed_data_tag), call.tag(inputs_tag), call.tag(data_size_tag)};
    return scanned_.try_emplace(call.process, run_, *call.process).first->second.sums_of(call);
  }

  // How often a thread asks something depends on what its allocators find free, and on a pinning thread's pace.
  bool is_asked_again(const Call& call, uint64_t shape) {
    uint64_t question = mix(mix(shape, call.thread), reinterpret_cast<uintptr_t>(call.process));
    for (const Reference reference : references_) question = mix(question, std::bit_cast<uint64_t>(reference));
    return !questions_.insert(question).second;
  }

  void add_tensor_uses(const Call& call) {
    std::vector<TensorUse>& uses = current_->tensor_uses;
    uses.insert(uses.end(), flattener_.tensor_uses().begin(), flattener_.tensor_uses().end());
    current_->tensor_calls.push_back(
        {static_cast<uint32_t>(call.seq), static_cast<uint32_t>(uses.size()), flattener_.kernel()});
    current_->tensors = flattener_.cached_memory_of(*call.process)->tensors().births();
  }

  uint32_t form_of(const Call& call, uint64_t shape, uint32_t opaque) {
    SideProcess& process = *current_;
    uint64_t hash = shape + opaque;
    for (const Reference reference : references_) hash = mix(hash, std::bit_cast<uint64_t>(reference));
    const auto& [index, tag] = recent_forms_[hash % recent_form_count];
    const auto own_tag = static_cast<uint32_t>(hash >> 32);
    const uint32_t result = result_of(call);
    // Their opaque bytes seldom repeat, and to look costs more than a form does.
    const bool may_repeat = opaque == 0 || flattener_.tensor_uses().empty();
    if (may_repeat && tag == own_tag && index < process.forms.size()) {
      const Form& known = process.forms[index];
      if (known.shape == shape && known.opaque == opaque && known.result == result &&
          subject_hashes_[known.subject] == flattener_.subject() &&
          std::ranges::equal(process.references_in(index), references_))
        return index;
    }
    const auto [subject, is_new] = subject_ids_.try_emplace(flattener_.subject());
    if (is_new) {
      subject->second = subjects_.add(flattener_, filter_.accepts(call));
      subject_hashes_.resize(std::max<size_t>(subject_hashes_.size(), subject->second + 1));
      subject_hashes_[subject->second] = subject->first;
    }
    process.references.insert(process.references.end(), references_.begin(), references_.end());
    process.forms.push_back(
        {shape, opaque, numbers_of_call(), static_cast<uint32_t>(process.references.size()), subject->second, result});
    const auto added = static_cast<uint32_t>(process.forms.size() - 1);
    if (may_repeat) recent_forms_[hash % recent_form_count] = {added, own_tag};
    return added;
  }

  uint32_t numbers_of_call() {
    const std::span<const ShortNumber> numbers = flattener_.short_numbers();
    if (numbers.empty()) return 0;
    const std::string_view bytes(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes());
    return number_sets_.get(hash_of(bytes, reinterpret_cast<uintptr_t>(current_)), [&] {
      current_->numbers.emplace_back(numbers.begin(), numbers.end());
      return static_cast<uint32_t>(current_->numbers.size() - 1);
    });
  }

  [[gnu::noinline]] void switch_to(const Call& call) {
    end_chain();
    SideProcess*& process = processes_[call.process];
    if (!process)
      process = &side_.processes.emplace_back(SideProcess{call.process, call.process->setup.contains("--checksums")});

    const auto [thread, is_new] = threads_.try_emplace({call.process, call.thread}, process->threads.size());
    if (is_new) process->threads.emplace_back();
    current_ = process;
    objects_ = &flattener_.objects_of(*call.process);
    thread_number_ = call.thread;
    thread_ = thread->second;
  }

  Run& run_;
  std::map<const Process*, ScannedData> scanned_;
  bool by_tensor_;
  Flattener flattener_;
  std::unordered_set<uint64_t> questions_;
  CallFilter filter_;
  Memo<KnownForm> known_forms_;
  Memo<uint32_t> number_sets_;
  Subjects& subjects_;
  ChainMaker chain_;
  Side side_;
  std::unordered_map<uint64_t, uint32_t> subject_ids_;
  std::vector<uint64_t> subject_hashes_;
  std::vector<Reference> references_;                                                  // of the call in hand
  std::vector<RecentForm> recent_forms_ = std::vector<RecentForm>(recent_form_count);  // by hash
  std::map<const Process*, SideProcess*> processes_;
  std::map<std::pair<const Process*, uint32_t>, size_t> threads_;
  SideProcess* current_ = nullptr;
  ObjectTracker* objects_ = nullptr;
  ObjectId older_objects_ = 0;  // than the call in hand; by tensor, calls that are left out make many
  uint32_t thread_number_ = 0;
  size_t thread_ = 0;
};

}  // namespace

uint32_t Subjects::add(uint64_t hash, uint64_t name_hash, const std::function<Subject()>& describe) {
  const std::lock_guard lock(lock_);
  const auto [entry, is_new] = by_hash_.try_emplace(hash, std::min<size_t>(subjects_.size(), most_subjects));
  if (is_new && subjects_.size() <= most_subjects)
    subjects_.emplace_back(describe()).function = functions_.try_emplace(name_hash, functions_.size()).first->second;
  return entry->second;
}

uint32_t Subjects::add(const Flattener& call, bool is_chosen) {
  return add(call.subject(), call.name_hash(), [&] {
    return Subject{0, is_chosen, call.traits(), call.name(), call.kernel() ? printable(call.kernel()->signature) : ""};
  });
}

std::vector<Traits> Subjects::traits() const {
  const std::lock_guard lock(lock_);
  std::vector<Traits> all(subjects_.size());
  std::ranges::transform(subjects_, all.begin(), &Subject::traits);
  return all;
}

uint32_t Subjects::add_chain() {
  return add(0, 0, [] { return Subject{}; });
}

void on_both_sides(const std::function<void(int side)>& work, bool at_once) {
  auto second = std::async(at_once ? std::launch::async : std::launch::deferred, [&] { work(1); });
  work(0);
  second.get();
}

Result<Side> load_side(Run& run, const Rules& rules, Subjects& subjects, std::atomic<bool>& found_event_pool) {
  const auto source = run.read();
  auto filter = CallFilter::parse(rules.options.filter);
  CUDUMP_TRY(filter);
  Loader loader(run, rules, std::move(*filter), subjects);
  const uint64_t all_calls = source->count().value_or(0);
  uint64_t telling_seq = all_calls < telling_share ? UINT64_MAX : all_calls / telling_share;
  while (Call* call = source->next_outline()) {
    if (call->seq > telling_seq) [[unlikely]] {
      loader.expect(all_calls);
      telling_seq = UINT64_MAX;
    }
    if (!loader.add(*call, *source))
      return fail("a run with more than {} calls, or uses of objects, cannot be compared", most_calls);
    if (loader.saw_event_pool() && !rules.options.strict) found_event_pool = true;
    if (found_event_pool) break;
  }
  return loader.finish();
}

}  // namespace cudump::diff
