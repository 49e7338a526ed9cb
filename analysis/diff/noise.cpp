
#include "analysis/diff/comparison.h"
#include "analysis/diff/details.h"
#include "base/sorting.h"

namespace cudump::diff {
namespace {

constexpr size_t noise_bytes = size_t{512} << 20;

void add_differences(const Comparison& comparison, std::unordered_set<uint64_t>& noisy) {
  // A few examples of each function and kernel would miss what varies only now and then.
  constexpr size_t most_examples = 20'000;
  Details details(comparison, noise_bytes);
  std::unordered_set<uint64_t> seen;
  std::unordered_map<uint32_t, size_t> examples;
  std::vector<Step> steps;
  for (const Match& match : comparison.matches) {
    for (const Pair& threads : match.threads) {
      match.walk(threads, [&](ItemIndex in_a, ItemIndex in_b) {
        const Step step{&match, in_a, in_b};
        const uint64_t difference = in_a == no_item || in_b == no_item ? 0 : difference_of(step, true);
        if (difference == 0 || examples[step.form().subject] == most_examples || !seen.insert(difference).second)
          return;
        ++examples[step.form().subject];
        details.want(steps.emplace_back(step), Need::opaque_bytes);
      });
    }
  }
  details.read();
  for (const Step& step : steps)
    for (const LeafChange& found : details.changes(step, true).value_or(std::vector<LeafChange>()))
      noisy.insert(found.noise_key);
}

// How often each opaque word has changed from one call to the next.
struct Changes {
  uint64_t last = 0, count = 0;
};
using ChangesByKey = std::unordered_map<uint64_t, Changes>;

// Opaque bytes that hold a host address in any call are stale stack, or at least no business of the comparison.
void survey(Run& run, const Rules& rules, std::unordered_set<uint64_t>& noisy, ChangesByKey* changes) {
  Flattener flattener(run, rules);
  for (const auto source = run.read(); const Call* call = source->next();) {
    if (!flattener.flatten(*call, {})) continue;
    for (const Leaf& leaf : flattener.leaves()) {
      const uint64_t key = flattener.subject() + leaf.position;
      if (leaf.host_address) noisy.insert(key);
      if (!changes || !leaf.opaque) continue;
      Changes& seen = (*changes)[key];
      seen = {leaf.value, seen.count + (seen.last != leaf.value)};
    }
  }
}

// In the unused part of a large struct, some garbage is the same in the good runs by chance. A short gap between two
// stretches that are mostly noise is taken for noise too. A field between two bits of padding is not.
// Nor is a word that keeps changing, and does so alike in the good runs: that is no chance.
void fill_gaps(std::unordered_set<uint64_t>& noisy, const ChangesByKey& changes) {
  constexpr uint64_t most_by_chance = 3;
  constexpr size_t leaf = 4, longest_gap = 64, stretch = 64, in_stretch = 6;
  std::vector<uint64_t> keys(noisy.begin(), noisy.end());  // those of one struct differ by their offsets
  sort_stably(keys);
  for (size_t next = in_stretch; next + in_stretch <= keys.size(); ++next) {
    const uint64_t from = keys[next - 1], to = keys[next];
    if (to - from > longest_gap || from - keys[next - in_stretch] > stretch ||
        keys[next + in_stretch - 1] - to > stretch)
      continue;
    for (uint64_t key = from + leaf; key < to; key += leaf)
      if (const auto seen = changes.find(key); seen == changes.end() || seen->second.count <= most_by_chance)
        noisy.insert(key);
  }
}

}  // namespace

Result<> learn_noise(Run& a, Run& b, std::span<Run* const> good_runs, Rules& rules) {
  if (good_runs.empty()) return {};
  std::unordered_set<uint64_t> noisy;
  ChangesByKey changes;
  survey(a, rules, noisy, &changes);
  survey(b, rules, noisy, nullptr);
  Comparison comparison(a, rules);
  for (Run* run : good_runs) {
    CUDUMP_TRY(comparison.load(*run));
    add_differences(comparison, noisy);
    add_noisy_data(comparison, rules.noisy_data);
  }
  fill_gaps(noisy, changes);
  rules.noisy = std::move(noisy);
  return {};
}

}  // namespace cudump::diff
