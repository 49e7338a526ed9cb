// Programs destroy what is left in the order of a table keyed by address, which is another in every run.
// So within an unbroken row of calls that only release things, order is no difference. The same goes for a row that
// waits for streams and destroys them, but not for one that both waits and frees memory.
#include "analysis/diff/match/match.h"

namespace cudump::diff {

bool Match::has_stray_release(const Pair& pair) const {
  return std::ranges::any_of(a.thread(pair.a), [&](ItemIndex item) {
    const Traits& traits = subjects_[a.process.form_of(item).subject].traits;
    if (!traits.only_releases && !traits.only_winds_down) return false;
    return a.partner[item] == no_item || key(a, item) != key(b, a.partner[item]);
  });
}

void Match::match_releases(const Pair& pair, bool Traits::* in_row) {
  std::unordered_map<Key, std::array<std::vector<ItemIndex>, 2>> row;
  std::vector<std::pair<ItemIndex, ItemIndex>> found;
  const auto end_row = [&] {
    if (row.empty()) return;
    for (const auto& [key, items] : row)
      for (size_t at = 0; at < std::min(items[0].size(), items[1].size()); ++at)
        found.emplace_back(items[0][at], items[1][at]);
    row = {};
  };
  walk(pair, [&](ItemIndex in_a, ItemIndex in_b) {
    if (row.empty() && is_equal(in_a, in_b)) return;
    const Form& form = in_a != no_item ? a.process.form_of(in_a) : b.process.form_of(in_b);
    if (!(subjects_[form.subject].traits.*in_row)) {
      if (in_a != no_item && in_b != no_item) end_row();
    } else if (in_a == no_item || in_b == no_item || key(a, in_a) != key(b, in_b)) {
      if (in_a != no_item) row[key(a, in_a)][0].push_back(in_a);
      if (in_b != no_item) row[key(b, in_b)][1].push_back(in_b);
    }
  });
  end_row();
  for (const auto& [in_a, in_b] : found) join(in_a, in_b, true);
}

}  // namespace cudump::diff
