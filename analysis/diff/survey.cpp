#include "analysis/diff/survey.h"

#include <algorithm>

#include "base/sorting.h"

namespace cudump::diff {
namespace {

constexpr size_t context_calls = 3, longest_hunk = 40, most_hunks = 50;
// Pairs of calls that differ in a way of their own are itemised up to these limits. The rest are counted.
constexpr size_t most_itemised = 5'000, always_itemised_of_subject = 4;

// Cuts the steps of one pair of threads into hunks.
class HunkCutter {
 public:
  explicit HunkCutter(std::vector<HunkDraft>& drafts) : drafts_(drafts), first_(drafts.size()) {}

  // Of two equal chains, only the calls at either end can be the context of a difference.
  void add_chain(Step step, uint32_t calls) {
    for (; step.in_chain < calls; ++step.in_chain) {
      if (!open_ && step.in_chain + context_calls < calls) step.in_chain = calls - context_calls;
      add(step, Edit::same, {});
    }
  }

  void add(const Step& step, Edit edit, Order order) {
    same_run_ = edit == Edit::same ? same_run_ + 1 : 0;
    if (!open_ && edit != Edit::same && drafts_.size() - first_ <= most_hunks) {
      HunkDraft& draft = drafts_.emplace_back(HunkDraft{order});
      for (size_t back = std::min(seen_, context_calls); back > 0; --back)
        draft.steps.emplace_back(recent_[(seen_ - back) % context_calls], Edit::same);
      open_ = true;
    }
    if (!open_) {
      recent_[seen_++ % context_calls] = step;
      return;
    }
    HunkDraft& draft = drafts_.back();
    if (draft.steps.size() < longest_hunk)
      draft.steps.emplace_back(step, edit);
    else
      draft.goes_on |= edit != Edit::same;
    if (same_run_ == context_calls) {
      open_ = false;
      seen_ = 0;
    }
  }

 private:
  std::vector<HunkDraft>& drafts_;
  size_t first_, same_run_ = 0, seen_ = 0;
  bool open_ = false;
  std::array<Step, context_calls> recent_{};
};

// Equal for pairs in which the same values change, from the same numbers to the same numbers.
uint64_t kind_of_change(const Step& step, bool with_opaque) {
  const Match& match = *step.match;
  const Form &one = step.form(), &other = step.form_b();
  uint64_t kind = mix(one.shape, other.shape);
  if (one.subject != other.subject) {
    // The parameters of two kernels are not compared, but their streams are.
    static const uint64_t memory_noun = hash_of("mem");
    for (const auto& [side, item] : {std::pair(&match.a, step.a), std::pair(&match.b, step.b)}) {
      const MatchSide& own = *side;
      own.process.for_each_reference(item, [&](Reference reference) {
        const bool is_memory = own.process.objects[reference.object].noun == memory_noun;
        if (!is_memory) kind = mix(kind, match.identity(own, reference.object));
      });
    }
    return kind;
  }
  match.for_each_reference_pair(step.a, step.b, [&](Reference in_a, Reference in_b) {
    kind = mix(kind, match.meaning(match.a, one, in_a) == match.meaning(match.b, other, in_b));
  });
  for (const uint32_t position : changed_tensors(step)) kind = mix(kind, position);
  if (with_opaque) return mix(kind + match.opaque_key(match.a, step.a), match.opaque_key(match.b, step.b));
  const bool numbers_differ = !changed_numbers(step).empty();
  return numbers_differ ? mix(kind + one.numbers, other.numbers) : kind;
}

// The references in which two calls of one shape differ.
uint64_t other_references(const SideProcess& process, ItemIndex one, ItemIndex other) {
  const std::span<const Reference> others = process.references_in(process.items[other].form);
  auto next = others.begin();
  uint64_t bits = 0;
  size_t index = 0;
  process.for_each_reference(one, [&](Reference reference) {
    while (next != others.end() && next->opaque) ++next;
    if (reference.opaque || next == others.end()) return;
    if (reference != *next) bits |= reference_bit(index);
    ++next;
    ++index;
  });
  return bits;
}

class Surveyor {
 public:
  Surveyor(const Comparison& comparison, bool opaque_counts)
      : comparison_(comparison),
        opaque_counts_(opaque_counts),
        is_filtered_(comparison.rules.options.filter != FilterOptions{}) {}

  Survey run() {
    for (const Match& match : comparison_.matches)
      for (const Pair& threads : match.threads) walk(match, threads);
    sort_stably(survey_.hunks, [](const HunkDraft& x, const HunkDraft& y) { return x.order < y.order; });
    survey_.more_hunks = survey_.hunks.size() > most_hunks;
    survey_.hunks.resize(std::min(survey_.hunks.size(), most_hunks));
    return std::move(survey_);
  }

 private:
  void walk(const Match& match, const Pair& threads) {
    HunkCutter cutter(survey_.hunks);
    uint32_t last_in_a = 0;
    match.walk(threads, [&](ItemIndex in_a, ItemIndex in_b) {
      const Step step{&match, in_a, in_b};
      const uint32_t calls = in_a == no_item ? 1 : match.a.process.calls_in(in_a);
      if (in_a != no_item) last_in_a = step.seq_a() + calls - 1;
      if (calls != 1) return add_chain(step, calls, cutter);
      if (is_filtered_ && !comparison_.is_chosen(step)) return;
      // A thread that only B has comes where it started in B.
      const Order order{last_in_a == 0 ? step.seq_b() - 1 : last_in_a, in_a == no_item ? step.seq_b() : 0};
      cutter.add(step, classify(step, order), order);
    });
  }

  void add_chain(Step step, uint32_t calls, HunkCutter& cutter) {
    if (is_filtered_) return add_chosen_of_chain(step, cutter);
    survey_.same += calls;
    cutter.add_chain(step, calls);
  }

  [[gnu::noinline]] void add_chosen_of_chain(Step step, HunkCutter& cutter) {
    const SideProcess& process = step.match->a.process;
    for (const uint32_t member : process.chains.at(process.items[step.a].form)) {
      if (comparison_.subjects[process.forms[member].subject].is_chosen) {
        ++survey_.same;
        cutter.add(step, Edit::same, {});
      }
      ++step.in_chain;
    }
  }

  Edit classify(const Step& step, Order order) {
    const bool is_same =
        step.is_pair() && difference_of(step, true) == 0 && step.match->pardons[step.a] == Pardon::none;
    survey_.same += is_same;
    return is_same ? Edit::same : classify_other(step, order);
  }

  [[gnu::noinline]] Edit classify_other(const Step& step, Order order) {
    const Edit edit = step.is_pair() ? classify_pair(step, order) : classify_single(step, order);
    if (edit != Edit::same && topic_of(comparison_, step)) survey_.first_work.add(step, order);
    return edit;
  }

  Edit classify_single(const Step& step, Order order) {
    const uint32_t subject = step.form().subject;
    // Nothing says what such a call does. One of those tables serves the driver's compile cache, warm or cold.
    if (comparison_.subjects[subject].traits.unknown_slot && !comparison_.rules.options.strict) {
      survey_.opaque[subject].add(step, order);
      return Edit::same;
    }
    const Edit edit = step.a == no_item ? Edit::inserted : Edit::removed;
    ++(edit == Edit::inserted ? survey_.inserted : survey_.removed);
    survey_.counted[{edit, subject, subject}].add(step, order);
    return edit;
  }

  Edit classify_pair(const Step& step, Order order) {
    const uint32_t subject = step.form().subject, subject_b = step.form_b().subject;
    if (difference_of(step, opaque_counts_) == 0) {
      ++survey_.same;
      survey_.swapped_events += step.match->pardons[step.a] == Pardon::swapped_event;
      if (difference_of(step, true) != 0) survey_.opaque[subject].add(step, order);
      return Edit::same;
    }
    ++survey_.changed;
    survey_.changed_alike += subject == subject_b;
    if (step.form().result != step.form_b().result) survey_.first_result.add(step, order);
    if (!itemise(step, order)) survey_.counted[{Edit::changed, subject, subject_b}].add(step, order);
    return Edit::changed;
  }

  // False if there is no room.
  bool itemise(const Step& step, Order order) {
    const uint64_t kind = mix(kind_of_change(step, opaque_counts_), reinterpret_cast<uintptr_t>(step.match));
    if (!survey_.itemised.contains(kind)) {
      size_t& of_subject = itemised_of_subject_[step.form().subject];
      if (survey_.itemised.size() >= most_itemised && of_subject >= always_itemised_of_subject) return false;
      ++of_subject;
    }
    Occurrence& occurrence = survey_.itemised[kind];
    if (occurrence.count != 0)
      occurrence.varying_references |= other_references(step.match->a.process, step.a, occurrence.first.a) |
                                       other_references(step.match->b.process, step.b, occurrence.first.b);
    occurrence.add(step, order);
    return true;
  }

  const Comparison& comparison_;
  bool opaque_counts_, is_filtered_;
  Survey survey_;
  std::unordered_map<uint32_t, size_t> itemised_of_subject_;
};

}  // namespace

void Occurrence::add(const Step& step, Order at) {
  ++count;
  if (count > 1 && !(at < order)) return;
  first = step;
  order = at;
}

Survey survey_calls(const Comparison& comparison, bool opaque_counts) {
  return Surveyor(comparison, opaque_counts).run();
}

std::optional<Topic> topic_of(const Comparison& comparison, const Step& step) {
  const Role role = comparison.subjects[step.form().subject].traits.role;
  if (step.form().result != step.form_b().result && role != Role::lookup) return Topic::result;
  switch (role) {
    case Role::launch: return Topic::kernel;
    case Role::copy: return Topic::copy;
    case Role::order: return Topic::order;
    case Role::memory: return Topic::memory;
    default: return std::nullopt;
  }
}

}  // namespace cudump::diff
