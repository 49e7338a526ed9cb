#include "analysis/diff/match/strays.h"

#include <algorithm>

namespace cudump::diff {
namespace {

Key first_key(std::span<Stray> strays) { return strays.empty() ? UINT64_MAX : strays.front().key; }

StraysOfKey those_at_front(std::span<Stray> strays, Key key) {
  return {strays.begin(), std::ranges::find_if(strays, [&](const Stray& stray) { return stray.key != key; })};
}

}  // namespace

void Strays::for_each_key(const std::function<void(StraysOfKey, StraysOfKey)>& visit) {
  for (std::vector<Stray>* strays : {&in_a_, &in_b_}) std::ranges::stable_sort(*strays, {}, &Stray::key);
  std::span<Stray> rest_a = in_a_, rest_b = in_b_;
  while (!rest_a.empty() || !rest_b.empty()) {
    const Key key = std::min(first_key(rest_a), first_key(rest_b));
    const StraysOfKey in_a = those_at_front(rest_a, key), in_b = those_at_front(rest_b, key);
    visit(in_a, in_b);
    rest_a = rest_a.subspan(in_a.size());
    rest_b = rest_b.subspan(in_b.size());
  }
}

}  // namespace cudump::diff
