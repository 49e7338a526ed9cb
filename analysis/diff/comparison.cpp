#include "analysis/diff/comparison.h"

namespace cudump::diff {

Result<> Comparison::load() {
  std::array<Result<Side>, 2> loaded;
  std::array<std::vector<Profile>, 2> profiles;
  on_both_sides([&](int side) { loaded[side] = load_side(*runs[side], rules, subjects); });
  for (const int side : {0, 1}) {
    if (!loaded[side]) return tl::unexpected(loaded[side].error());
    sides[side] = std::move(*loaded[side]);
    for (const SideProcess& process : sides[side].processes) {
      Profile& profile = profiles[side].emplace_back();
      uint64_t in_any_order = 0;  // threads interleave differently
      for (const Item& item : process.items) {
        profile.add(make_key(subjects[item.subject].function, item.shape));
        in_any_order += item.shape;
      }
      profile.sequence = in_any_order;
    }
  }
  if (rules.options.progress) rules.options.progress("aligning", sides[0].compared);
  static const SideProcess absent;
  for (const Pair& pair : pair_by_likeness(profiles[0], profiles[1]))
    matches.emplace_back(pair.a == unpaired ? absent : sides[0].processes[pair.a],
                         pair.b == unpaired ? absent : sides[1].processes[pair.b], subjects);
  return {};
}

}  // namespace cudump::diff
