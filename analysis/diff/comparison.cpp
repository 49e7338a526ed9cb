#include "analysis/diff/comparison.h"

#include <set>

#include "analysis/diff/chains.h"
#include "analysis/diff/tensors/pair_tensors.h"
#include "base/progress.h"

namespace cudump::diff {

std::vector<ShortNumber> changed_numbers(const Step& step) {
  const SideProcess &a = step.match->a.process, &b = step.match->b.process;
  const Form &one = a.form_of(step.a), &other = b.form_of(step.b);
  if (one.numbers == 0 || other.numbers == 0 || one.subject != other.subject) return {};
  const std::vector<ShortNumber>&in_a = a.numbers[one.numbers], &in_b = b.numbers[other.numbers];
  if (in_a == in_b) return {};
  std::unordered_map<uint64_t, uint64_t> before;
  const auto place_of = [](const ShortNumber& number) { return number.position + number.is_double(); };
  for (const ShortNumber& number : in_a) before[place_of(number)] = number.bits;
  std::vector<ShortNumber> changed;
  for (const ShortNumber& number : in_b) {
    const auto found = before.find(place_of(number));
    if (found == before.end() || found->second == number.bits) continue;
    if (!have_moved_with_heap({found->second, a.names.first_handle()}, {number.bits, b.names.first_handle()}))
      changed.push_back(number);
  }
  return changed;
}

std::span<const uint32_t> changed_tensors(const Step& step) {
  const auto& all = step.match->other_tensors;
  const auto found = all.empty() ? all.end() : all.find(step.a);
  return found == all.end() ? std::span<const uint32_t>() : found->second;
}

uint64_t difference_of(const Step& step, bool with_opaque) {
  const Match& match = *step.match;
  uint64_t one = match.key(match.a, step.a);
  uint64_t other = match.pardons[step.a] != Pardon::none ? one : match.key(match.b, step.b);
  for (const uint32_t position : changed_tensors(step)) other = mix(other, position);
  if (with_opaque) {
    one = mix(one, match.opaque_key(match.a, step.a));
    other = mix(other, match.opaque_key(match.b, step.b));
  } else {
    for (const ShortNumber& number : changed_numbers(step)) other = mix(other + number.position, number.bits);
  }
  return one == other ? 0 : mix(one, other) | 1;
}

namespace {

// A rank that both sides have is compared with itself. The other processes go by likeness alone.
std::vector<Pair> pair_processes(const std::array<Side, 2>& sides,
                                 const std::array<std::vector<Profile>, 2>& profiles) {
  std::array<std::set<std::optional<uint32_t>>, 2> ranks;
  for (const int side : {0, 1})
    for (const SideProcess& process : sides[side].processes) ranks[side].insert(process.process->rank);
  struct Group {
    std::array<std::vector<size_t>, 2> places;
    std::array<std::vector<Profile>, 2> profiles;
  };
  std::map<std::optional<uint32_t>, Group> groups;
  for (const int side : {0, 1}) {
    for (size_t place = 0; place < profiles[side].size(); ++place) {
      const std::optional<uint32_t> rank = sides[side].processes[place].process->rank;
      Group& group = groups[ranks[1 - side].contains(rank) ? rank : std::nullopt];
      group.places[side].push_back(place);
      group.profiles[side].push_back(profiles[side][place]);
    }
  }
  std::vector<Pair> pairs;
  for (const auto& [rank, group] : groups)
    for (const Pair& pair : pair_by_likeness(group.profiles[0], group.profiles[1]))
      pairs.push_back({pair.a == unpaired ? unpaired : group.places[0][pair.a],
                       pair.b == unpaired ? unpaired : group.places[1][pair.b], pair.ambiguous});
  return pairs;
}

void renumber_subjects(std::array<Side, 2>& sides, const std::vector<uint32_t>& numbers) {
  for (Side& side : sides)
    for (SideProcess& process : side.processes)
      for (Form& form : process.forms) form.subject = numbers[form.subject];
}

}  // namespace

Result<> Comparison::load_sides() {
  std::atomic<bool> found_event_pool = false;
  std::array<Result<Side>, 2> loaded{std::move(sides[0]), Side{}};
  on_both_sides([&](int side) {
    if (loaded[side]->calls == 0) loaded[side] = load_side(*runs[side], rules, subjects, found_event_pool);
  });
  for (const int side : {0, 1}) {
    CUDUMP_TRY(loaded[side]);
    sides[side] = found_event_pool ? Side{} : std::move(*loaded[side]);
  }
  if (!found_event_pool) return {};
  loaded = {};
  rules.pooled_events = true;
  return load_sides();
}

Result<> Comparison::load(Run& in_b) {
  runs[1] = &in_b;
  matches.clear();
  sides[1] = {};
  CUDUMP_TRY(load_sides());
  renumber_subjects(sides, subjects.put_in_order());
  Progress::tell("aligning", sides[0].compared);
  // Where threads interleave in other ways, chains end in other places. That shows at the first look.
  match_processes();
  if (undo_unequal_chains(false)) match_processes();
  // Undoing a chain may change the alignment around it. Where that goes on, the runs have little in common.
  constexpr int most_rounds = 2;
  for (int round = 1;; ++round) {
    for (Match& match : matches) match.settle(rules.options.strict);
    if (!undo_unequal_chains(round == most_rounds)) break;
    match_processes();
  }
  if (rules.by_tensor)
    for (Match& match : matches) pair_tensors(match, *runs[0]);
  return {};
}

bool Comparison::undo_unequal_chains(bool and_all_others) {
  ChainsToUndo unequal;
  for (const Match& match : matches) find_unequal_chains(match, unequal);
  if (unequal.empty()) return false;
  matches.clear();
  for (Side& side : sides)
    for (SideProcess& process : side.processes)
      if (and_all_others || unequal.contains(&process))
        undo_chains(process, and_all_others ? nullptr : &unequal[&process]);
  return true;
}

void Comparison::match_processes() {
  std::array<std::vector<Profile>, 2> profiles;
  const bool single = sides[0].processes.size() == 1 && sides[1].processes.size() == 1;
  for (const int side : {0, 1}) {
    for (const SideProcess& process : sides[side].processes) {
      Profile& profile = profiles[side].emplace_back();
      if (single) continue;
      uint64_t in_any_order = 0;  // threads interleave differently
      for (const Item& item : process.items) {
        const Form& form = process.forms[item.form];
        uint64_t hash = form.shape;
        for (const Reference reference : process.references_in(item.form))
          if (!reference.opaque) hash = mix(hash, reference.block);
        profile.add(make_key(form.subject, hash));
        in_any_order += hash;
      }
      profile.sequence = in_any_order;
    }
  }
  static const SideProcess absent;
  for (const Pair& pair : pair_processes(sides, profiles))
    matches.emplace_back(pair.a == unpaired ? absent : sides[0].processes[pair.a],
                         pair.b == unpaired ? absent : sides[1].processes[pair.b], subjects);
}

}  // namespace cudump::diff
