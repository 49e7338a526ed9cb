#include "analysis/diff/side.h"

#include <algorithm>
#include <bit>
#include <future>

#include "analysis/diff/chains.h"
#include "analysis/diff/forms.h"
#include "analysis/diff/tensors/allocator_calls.h"
#include "trace/data/capture.h"

namespace cudump::diff {
namespace {

// Indices are 32 bits.
constexpr uint64_t most_calls = 2'000'000'000, most_tensors = most_calls / 2;
constexpr uint64_t telling_share = 16;  // of a run, from which the size of its lists is guessed

class Loader {
 public:
  Loader(Run& run, const Rules& rules, CallFilter filter, Subjects& subjects)
      : run_(run),
        by_tensor_(rules.by_tensor),
        flattener_(run, rules),
        forms_(subjects, std::move(filter)),
        subjects_(subjects),
        chain_(subjects) {}

  // False if there are too many.
  bool add(Call& call, CallSource& source) {
    const uint64_t key = flattener_.key_for(call, call.body);
    if (const KnownForm* known = find_form(key)) {
      add_known(call, *known, source);
    } else {
      const std::optional<SplitLaunch> launch = source.split_launch();
      const uint64_t frame_key = launch ? flattener_.key_for(call, launch->frame) : 0;
      const KnownFrame* const frame = known_frames_.find(frame_key);
      if (!frame && !source.add_values(call)) return true;
      older_objects_ = flattener_.objects_of(*call.process).last();
      if (launch && frame)
        add_parameters(call, key, *launch, *frame);
      else if (add_whole(call, key) && launch)
        remember_frame(call, frame_key, launch->parameters);
      if (current_ && !has_room()) return false;
    }
    ++side_.calls;
    pass_left_out(call, source);
    return side_.calls <= most_calls;
  }

  bool saw_event_pool() const { return flattener_.saw_event_pool(); }

  // A list that doubles is copied into fresh pages each time, so the rest of the run is taken to be like its start.
  // Room that is never used costs no memory.
  void expect(uint64_t all_calls) {
    const double growth = 1.5 * static_cast<double>(all_calls) /
                          static_cast<double>(std::max(side_.calls, all_calls / telling_share) + 1);
    const auto make_room = [&](auto&... lists) { (lists.reserve(static_cast<size_t>(growth * lists.size())), ...); };
    for (SideProcess& process : side_.processes) {
      make_room(process.items, process.forms, process.references, process.tensor_calls.calls,
                process.tensor_calls.tensors);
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

  struct KnownForm {
    uint32_t form = left_out, opaque = 0;
    bool is_query = false;
    Flattener::Expiry expiry = {};
  };
  struct KnownFrame {
    Flattener::LaunchFrame frame;
    LeafSums sums;
  };

  bool has_room() const {
    return std::max(current_->references.size(), current_->tensor_calls.tensors.size()) <= most_calls &&
           current_->tensors <= most_tensors;
  }

  const KnownForm* find_form(uint64_t key) {
    const KnownForm* const known = known_forms_.find(key);
    return known && flattener_.holds(known->expiry) ? known : nullptr;
  }

  void remember_form(uint64_t key, KnownForm form) {
    form.expiry = flattener_.expiry();
    if (key != 0 && flattener_.is_repeatable()) known_forms_.place(key) = form;
  }

  SideProcess& process_of(const Call& call) {
    if (!current_ || current_->process != call.process || thread_number_ != call.thread) switch_to(call);
    return *current_;
  }

  // The call, whose form is known, and the queries behind it as far as theirs are.
  [[gnu::noinline, gnu::flatten]] void add_known(const Call& call, KnownForm first, CallSource& source) {
    flattener_.repeat(call, first.form != left_out);
    if (first.form == left_out) return;
    const uint64_t era = flattener_.era_for(call);
    process_of(call);
    add_call(first, call.seq);
    if (!first.is_query) return;
    const size_t passed = source.pass_repeats([&](Repeat repeat) {
      const KnownForm* known = find_form(key_of(repeat.body, era));
      return known && known->is_query && chain_.append(known->form);
    });
    side_.calls += passed;
    side_.compared += passed;
  }

  // By tensor, that is most queries.
  void pass_left_out(const Call& call, CallSource& source) {
    const uint64_t era = flattener_.era_for(call);
    side_.calls += source.pass_idle_calls(mix(era, flattener_.moment()), [&](uint64_t body) {
      const KnownForm* known = find_form(key_of(body, era));
      return known && known->form == left_out;
    });
  }

  void add_call(KnownForm known, uint64_t seq) {
    ++side_.compared;
    if (!known.is_query || !chain_.is_continued_by(seq)) end_chain();
    if (known.is_query)
      chain_.add(known.form, seq);
    else
      add_item({known.form, static_cast<uint32_t>(seq), known.opaque});
  }

  void add_item(Item item) {
    current_->threads[thread_].push_back(static_cast<ItemIndex>(current_->items.size()));
    current_->items.push_back(item);
  }

  void end_chain() {
    if (!chain_.empty()) add_item(chain_.take(*current_));
  }

  void note_landmark(const Call& call, bool is_compared) {
    if (flattener_.is_landmark()) side_.landmarks.push_back({static_cast<uint32_t>(call.seq), is_compared});
  }

  // True if the same frame would do for other launches.
  [[gnu::noinline]] bool add_whole(const Call& call, uint64_t key) {
    const bool is_compared = flattener_.flatten(call, {.digest = true});
    note_landmark(call, is_compared);
    sums_.restart(flattener_.name_hash());
    const KnownForm form = is_compared ? add_flattened(call) : KnownForm{};
    const bool has_tags = call.exit_tags.kind == Kind::map;
    const bool may_have_sums = is_compared && current_->has_checksums;
    if (!has_tags || !may_have_sums) remember_form(key, form);
    return is_compared && !has_tags && !may_have_sums;
  }

  void remember_frame(const Call& call, uint64_t key, const Value& parameters) {
    const std::optional<Flattener::LaunchFrame> frame = flattener_.frame_of(call, parameters);
    if (!frame) return;
    KnownFrame& known = known_frames_.place(key);
    known.frame = *frame;
    known.sums.restart(flattener_.name_hash());
    known.sums.add(flattener_.leaves().first(frame->first_leaf));
    known.sums.add(flattener_.leaves().subspan(frame->leaves_end));
  }

  void add_parameters(const Call& call, uint64_t key, const SplitLaunch& launch, const KnownFrame& known) {
    flattener_.flatten_parameters(call, launch, known.frame);
    note_landmark(call, true);
    sums_ = known.sums;
    remember_form(key, add_flattened(call));
  }

  // The sums so far are of the leaves that the flattener has not listed.
  [[gnu::noinline]] KnownForm add_flattened(const Call& call) {
    SideProcess& process = process_of(call);
    sums_.add(flattener_.leaves());
    if (call.function->hands_out)
      for (Reference& one : sums_.references)
        one.is_made = one.object > older_objects_ && (*objects_)[one.object].created;
    const DataSums sums = sums_of(call);
    const bool shows_objects = objects_->last() > older_objects_;
    const bool only_asks = flattener_.traits().only_asks && call.succeeded() && sums_.opaque == 0 && sums.data == 0;
    if (by_tensor_ && only_asks && is_asked_again(call)) return {};
    const bool is_query = only_asks && !shows_objects;
    const KnownForm known{forms_.form_of(call, flattener_, sums_, process), static_cast<uint32_t>(sums_.opaque),
                          is_query};
    add_call(known, call.seq);
    const KnownForm for_repeats = by_tensor_ && only_asks ? KnownForm{} : known;
    const auto index = static_cast<ItemIndex>(process.items.size() - 1);
    for (auto id = static_cast<ObjectId>(process.objects.size()); id <= objects_->last(); ++id)
      process.objects.push_back({hash_of(objects_->noun(id)),
                                 (*objects_)[id].created && id > older_objects_ ? index : no_item,
                                 objects_->extent_if_latest(id)});
    if (is_query) return for_repeats;
    if (!flattener_.tensor_uses().empty()) add_tensor_uses(call);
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
  bool is_asked_again(const Call& call) {
    uint64_t question = mix(mix(sums_.shape, call.thread), reinterpret_cast<uintptr_t>(call.process));
    for (const Reference reference : sums_.references) question = mix(question, std::bit_cast<uint64_t>(reference));
    return !questions_.insert(question).second;
  }

  void add_tensor_uses(const Call& call) {
    current_->tensor_calls.add(static_cast<uint32_t>(call.seq), flattener_.kernel(), flattener_.tensor_uses(),
                               patterns_);
    current_->tensors = flattener_.cached_memory_of(*call.process)->tensors().births();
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
  FormMaker forms_;
  Memo<KnownForm> known_forms_;
  Memo<KnownFrame> known_frames_;
  Memo<uint32_t> patterns_;
  Subjects& subjects_;
  ChainMaker chain_;
  Side side_;
  LeafSums sums_;  // of the call in hand
  std::map<const Process*, SideProcess*> processes_;
  std::map<std::pair<const Process*, uint32_t>, size_t> threads_;
  SideProcess* current_ = nullptr;
  ObjectTracker* objects_ = nullptr;
  ObjectId older_objects_ = 0;  // than the call in hand; calls that are left out make some
  uint32_t thread_number_ = 0;
  size_t thread_ = 0;
};

}  // namespace

void on_both_sides(const std::function<void(int side)>& work, bool at_once) {
  auto second = std::async(at_once ? std::launch::async : std::launch::deferred, [&] { work(1); });
  work(0);
  second.get();
}

Result<Side> load_side(Run& run, const Rules& rules, Subjects& subjects, std::atomic<bool>& found_event_pool) {
  const auto source = run.read();
  if (rules.by_tensor) source->leave_large_bodies_unnumbered();  // Equal launches take other tensors.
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
