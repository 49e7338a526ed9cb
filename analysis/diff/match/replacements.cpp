#include <algorithm>
#include <bitset>

#include "analysis/diff/match/line_up.h"
#include "formatters/render/short_text.h"

namespace cudump::diff {
namespace {

// How alike the names of kernels are, from 0 to 1, by the runs of three letters that they share.
class NameLikeness {
 public:
  explicit NameLikeness(const Subjects& subjects) : subjects_(subjects) {}

  double operator()(Key one, Key other) {
    const Letters x = letters_of(subject_of(one)), y = letters_of(subject_of(other));
    return static_cast<double>((x & y).count()) / static_cast<double>((x | y).count() + 1);
  }

 private:
  using Letters = std::bitset<1024>;

  const Letters& letters_of(uint32_t subject) {
    const auto [entry, is_new] = known_.try_emplace(subject);
    const std::string name = is_new ? short_name(subjects_[subject].kernel) : std::string();
    for (size_t at = 0; at + 3 <= name.size(); ++at)
      entry->second.set(hash_of(std::string_view(name).substr(at, 3)) % entry->second.size());
    return entry->second;
  }

  const Subjects& subjects_;
  std::unordered_map<uint32_t, Letters> known_;
};

class Replacer {
 public:
  using Join = std::function<void(size_t, size_t, bool)>;

  Replacer(std::span<const Key> a, std::span<const Key> b, const Subjects& subjects, const Join& join)
      : keys_{a, b}, subjects_(subjects), join_(join), likeness_(subjects) {}

  // The last stretch is an empty one at the end.
  void pass_to(const Stretch& stretch) {
    gather(0, stretch.a);
    gather(1, stretch.b);
    pair_by_function();
    next_ = {stretch.a + stretch.count, stretch.b + stretch.count};
    const auto works = [&](Key key) { return is_work(subjects_[subject_of(key)].traits.role); };
    if (stretch.count == 0 || std::ranges::any_of(keys_[0].subspan(stretch.a, stretch.count), works)) pair_launches();
  }

 private:
  void gather(int side, size_t end) {
    others_[side].clear();
    functions_[side].clear();
    for (size_t place = next_[side]; place < end; ++place) {
      const Subjects::Subject& subject = subjects_[subject_of(keys_[side][place])];
      if (subject.traits.runs_kernel) {
        launches_[side].push_back(place);
        continue;
      }
      others_[side].push_back(place);
      functions_[side].push_back(make_key(subject.function, 0));
    }
  }

  void pair_by_function() {
    align(functions_[0], functions_[1], [&](size_t in_a, size_t in_b, size_t count) {
      for (size_t step = 0; step < count; ++step) join_(others_[0][in_a + step], others_[1][in_b + step], false);
    });
  }

  void pair_launches() {
    constexpr size_t most_weighed = 4096;
    const auto& [in_a, in_b] = launches_;
    const size_t choices = in_a.size() * in_b.size();
    if (choices > 1 && choices <= most_weighed)
      pair_likest_launches();
    else
      for (size_t at = 0; at < std::min(in_a.size(), in_b.size()); ++at) join_(in_a[at], in_b[at], true);
    for (std::vector<size_t>& launches : launches_) launches.clear();
  }

  // The pairs, in order, whose names are most alike in sum.
  void pair_likest_launches() {
    constexpr double worth_of_any_pair = 0.1;
    const std::vector<size_t>&in_a = launches_[0], &in_b = launches_[1];
    std::vector<double> sums((in_a.size() + 1) * (in_b.size() + 1));
    const auto best_from = [&](size_t x, size_t y) -> double& { return sums[x * (in_b.size() + 1) + y]; };
    const auto with_pair = [&](size_t x, size_t y) {
      return best_from(x + 1, y + 1) + worth_of_any_pair + likeness_(keys_[0][in_a[x]], keys_[1][in_b[y]]);
    };
    for (size_t x = in_a.size(); x-- > 0;)
      for (size_t y = in_b.size(); y-- > 0;)
        best_from(x, y) = std::max({with_pair(x, y), best_from(x + 1, y), best_from(x, y + 1)});
    for (size_t x = 0, y = 0; x < in_a.size() && y < in_b.size();) {
      const bool is_pair = with_pair(x, y) >= std::max(best_from(x + 1, y), best_from(x, y + 1));
      const bool skips_a = best_from(x + 1, y) >= best_from(x, y + 1);
      if (is_pair) join_(in_a[x], in_b[y], true);
      x += is_pair || skips_a;
      y += is_pair || !skips_a;
    }
  }

  std::array<std::span<const Key>, 2> keys_;
  const Subjects& subjects_;
  const Join& join_;
  NameLikeness likeness_;
  std::array<size_t, 2> next_{};
  std::array<std::vector<size_t>, 2> launches_;  // since the last work that has a partner
  std::array<std::vector<size_t>, 2> others_;    // since the last call that has one
  std::array<std::vector<Key>, 2> functions_;    // of those
};

}  // namespace

void pair_replacements(std::span<const Key> a, std::span<const Key> b, const Subjects& subjects,
                       const std::vector<Stretch>& stretches, const std::function<void(size_t, size_t, bool)>& join) {
  if (a.empty() || b.empty()) return;
  Replacer replacer(a, b, subjects, join);
  for (const Stretch& stretch : stretches) replacer.pass_to(stretch);
  replacer.pass_to({a.size(), b.size(), 0});
}

}  // namespace cudump::diff
