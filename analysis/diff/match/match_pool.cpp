// The same work on another thread of a pool is no difference. The same calls in another order on one thread are.
// Whole jobs are paired first, and then single calls among what is left.
#include <algorithm>

#include "analysis/diff/match/callers_share.h"
#include "analysis/diff/match/strays.h"

namespace cudump::diff {
namespace {

std::vector<ItemIndex> between_jobs(const MatchSide& side, const std::vector<ItemIndex>& calls) {
  std::vector<ItemIndex> rest;
  std::ranges::copy_if(calls, std::back_inserter(rest), [&](ItemIndex item) { return !side.is_in_job[item]; });
  return rest;
}

void forget_partners(MatchSide& side, const std::vector<ItemIndex>& calls) {
  for (const ItemIndex item : calls) {
    side.partner[item] = no_item;
    side.moved[item] = false;
  }
}

}  // namespace

// What the threads do between their jobs, and then each job with its partner.
void Match::align_jobs() {
  for (const auto& [in_a, in_b] : jobs_) {
    for (const ItemIndex item : in_a) a.is_in_job[item] = true;
    for (const ItemIndex item : in_b) b.is_in_job[item] = true;
  }
  for (const Pair& pair : threads) {
    const std::vector<ItemIndex>&all_a = a.thread(pair.a), &all_b = b.thread(pair.b);
    const std::vector<ItemIndex> rest_a = between_jobs(a, all_a), rest_b = between_jobs(b, all_b);
    if (rest_a.size() == all_a.size() && rest_b.size() == all_b.size()) continue;
    forget_partners(a, all_a);
    forget_partners(b, all_b);
    align_items(rest_a, rest_b, false);
  }
  for (const auto& [in_a, in_b] : jobs_) align_items(in_a, in_b, true);
}

void Match::mark_pool_work() {
  a.is_pool_work = a.is_in_job;
  b.is_pool_work = b.is_in_job;
  for (size_t pair = 0; pair < threads.size(); ++pair) {
    if (!in_pool[pair] || is_caller(threads[pair])) continue;
    for (const ItemIndex item : a.thread(threads[pair].a)) a.is_pool_work[item] = true;
    for (const ItemIndex item : b.thread(threads[pair].b)) b.is_pool_work[item] = true;
  }
  if (!is_caller(threads.front())) return;
  for (const auto& [in_a, in_b] : callers_share(*this)) {
    if (in_a != no_item) a.is_pool_work[in_a] = true;
    if (in_b != no_item) b.is_pool_work[in_b] = true;
    in_pool.front() = true;
  }
}

void Match::join_moved_calls(bool also_in_jobs) {
  Strays strays(*this);
  for (uint32_t pair = 0; pair < threads.size(); ++pair) {
    walk(threads[pair], [&](ItemIndex in_a, ItemIndex in_b) {
      const bool is_callers_own = is_caller(threads[pair]) && !is_pool_work(in_a, in_b);
      if (!is_callers_own && (also_in_jobs || !is_in_job(in_a, in_b))) strays.add(pair, in_a, in_b);
    });
  }
  const auto is_of_pool = [&](const Stray& stray) { return bool(in_pool[stray.pair]); };
  strays.for_each_key([&](StraysOfKey in_a, StraysOfKey in_b) {
    if (in_a.empty() || in_b.empty()) return;
    for (const StraysOfKey of_side : {in_a, in_b}) std::ranges::stable_partition(of_side, is_of_pool);
    for (size_t at = 0; at < std::min(in_a.size(), in_b.size()); ++at)
      if (is_of_pool(in_a[at]) || is_of_pool(in_b[at])) join(in_a[at].item, in_b[at].item, true);
  });
}

void Match::match_across_threads() {
  if (threads.size() < 2) return;
  find_pool();
  if (has_pool()) {
    align_jobs();
    mark_pool_work();
    join_moved_calls(false);
    // An object that a worker keeps from one job to the next makes them look like one.
    if (!jobs_.empty()) join_moved_calls(true);
    join_pool_leftovers();
  }
  join_lone_calls();
}

}  // namespace cudump::diff
