// Finds what speaks against each suspect.
#include <algorithm>

#include "analysis/calls/launch_text.h"
#include "analysis/check/explain/explain.h"
#include "analysis/check/explain/kernel_history.h"
#include "analysis/tensors/kernel_pointers.h"
#include "base/sorting.h"
#include "dump/options/options.h"
#include "trace/calls/python_stack.h"

namespace cudump::check {
namespace {

using Charge = Suspects::Charge;

constexpr int own_kernel = 3, has_assert = 6, lacks_assert = -20, needs_peers = 8;

void add_clues(Suspect& suspect, std::vector<Clue> clues) {
  sort_stably(clues, std::greater(), &Clue::weight);
  // Many small changes are no more telling than one.
  if (!clues.empty()) suspect.weight += clues.front().weight;
  for (Clue& clue : clues) suspect.evidence.push_back(std::move(clue.text));
}

// Compares each suspect with the earlier launches of its kernel.
class LaunchWeigher {
 public:
  LaunchWeigher(Suspects& suspects, bool is_whole) : is_whole_(is_whole) {
    for (Suspect& suspect : suspects.launches) {
      by_seq_.emplace(suspect.seq, &suspect);
      by_run_.emplace(suspect.run_by, &suspect);
      histories_.try_emplace(suspect.symbol());
    }
  }

  void take(const Call& call) {
    objects_.observe(call, effects_);
    effects_.for_each(call, [&](const ResolvedEffect& effect) {
      if (effect.verb == Verb::launches) take_launch(call, effect);
      if (effect.verb != Verb::queues) return;
      for (auto [entry, end] = by_run_.equal_range(call.seq); entry != end; ++entry)
        entry->second->stream = stream_text(effect[Operand::stream], call, objects_);
    });
  }

 private:
  void take_launch(const Call& call, const ResolvedEffect& effect) {
    const Kernel* const kernel = kernel_launched_by(effect, *call.process);
    const auto history = kernel ? histories_.find(kernel->name) : histories_.end();
    if (history == histories_.end()) return;
    uint64_t blocks = 1;
    for (const Operand axis : {Operand::grid_x, Operand::grid_y, Operand::grid_z})
      blocks = capped_product(blocks, effect.number(axis, 1));
    const KernelHistory::Launch launch{*kernel, parameters_of(effect), blocks, objects_};
    for (auto [entry, end] = by_seq_.equal_range(call.seq); entry != end; ++entry) {
      Suspect& suspect = *entry->second;
      suspect.ordinal = is_whole_ ? history->second.launches() + 1 : 0;
      suspect.shape = shape_text(effect);
      add_clues(suspect, history->second.clues_in(launch, is_whole_));
    }
    history->second.add(launch);
  }

  static Value parameters_of(const ResolvedEffect& effect) {
    Value found = effect.recorded(Operand::parameters);
    for_each_child(effect.recorded(Operand::extra), [&](const Value& child) {
      if (child.kind == Kind::parameters) found = child;
    });
    return found.kind == Kind::parameters ? found : Value{};
  }

  bool is_whole_;
  EffectReader effects_;
  ObjectTracker objects_;
  std::unordered_multimap<uint64_t, Suspect*> by_seq_, by_run_;
  std::unordered_map<std::string_view, KernelHistory> histories_;
};

void weigh_kernels(const Run& run, const Process& process, Suspects& suspects) {
  const bool is_in_python = !process.definitions(python_stack_definition).empty();
  const auto is_own = [&](const Suspect& one) { return one.kernel && !is_library_kernel(*one.kernel, is_in_python); };
  const bool has_library = std::ranges::any_of(suspects.launches, std::not_fn(is_own));

  std::unordered_map<std::string_view, std::vector<Clue>> known;
  for (Suspect& suspect : suspects.launches) {
    if (suspect.symbol().empty()) continue;
    const auto [entry, is_new] = known.try_emplace(suspect.symbol());
    std::vector<Clue>& clues = entry->second;
    if (is_new && suspects.charge == Charge::assertion)
      if (const std::optional<modules::KernelLayout> code = model::code_of(run, *suspect.kernel))
        clues.push_back(code->can_assert ? Clue{has_assert, "its code has an assert"}
                                         : Clue{lacks_assert, "no assert was found in its code"});
    if (is_new && suspects.charge == Charge::hang && waits_for_peers(*suspect.kernel))
      clues.push_back({needs_peers, "it waits for other ranks"});
    if (is_new && has_library && is_own(suspect)) clues.push_back({own_kernel, "its name is not a known library's"});
    for (const Clue& clue : clues) {
      suspect.weight += clue.weight;
      const bool comes_first = std::abs(clue.weight) >= has_assert;
      suspect.evidence.insert(comes_first ? suspect.evidence.begin() : suspect.evidence.end(), clue.text);
    }
  }
}

}  // namespace

void weigh(Run& run, const Process& process, Suspects& suspects) {
  if (suspects.launches.empty()) return;
  const bool is_whole = run.gaps().empty() && !process.is_logged && omitting_options(process).empty();
  LaunchWeigher weigher(suspects, is_whole);
  const uint64_t last = std::ranges::max(suspects.launches, {}, &Suspect::run_by).run_by;
  read_again(run, process, last, [&](const Call& call) { weigher.take(call); });
  weigh_kernels(run, process, suspects);
}

}  // namespace cudump::check
