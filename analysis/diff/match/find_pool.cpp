// Which threads have given work to another, or taken some. A trace does not say, so the calls that are out of line must
// show it: by their numbers, or by making up whole jobs.
#include <algorithm>

#include "analysis/diff/match/jobs.h"
#include "analysis/diff/match/strays.h"

namespace cudump::diff {
namespace {

struct Share {
  size_t found = 0, all = 0;

  void count(bool is_found) {
    found += is_found;
    ++all;
  }
  bool is_most() const { return 2 * found >= all; }
};

// Of one pair of threads. A stray is found if the other run has an equal one.
struct Evidence {
  Share strays;
  Share lone_work;  // of the GPU, with no call opposite it; found only on another thread
  bool has_surplus = false;
  bool meets_other_thread = false;

  // In runs that differ a lot, some calls are equal across threads by chance. In a pool, most strays are found again.
  bool is_beyond_chance() const {
    constexpr size_t fewest_lone = 3;
    return strays.is_most() || (lone_work.is_most() && lone_work.found >= fewest_lone);
  }
};

// Work has moved to or from a thread if the calls that one run has more of cannot account for its strays.
void weigh_key(StraysOfKey a, StraysOfKey b, std::vector<Evidence>& evidence) {
  if (a.empty() || b.empty()) return;
  std::map<uint32_t, ptrdiff_t> surplus_of;
  for (const Stray& stray : a) ++surplus_of[stray.pair];
  for (const Stray& stray : b) --surplus_of[stray.pair];
  const ptrdiff_t total = std::ssize(a) - std::ssize(b);
  for (const auto& [pair, surplus] : surplus_of) {
    evidence[pair].has_surplus |= surplus > std::max<ptrdiff_t>(total, 0) || surplus < std::min<ptrdiff_t>(total, 0);
    evidence[pair].meets_other_thread |= surplus_of.size() > 1;
  }
}

std::vector<Evidence> weigh_strays(const Match& match) {
  Strays strays(match);
  for (uint32_t pair = 0; pair < match.threads.size(); ++pair)
    match.walk(match.threads[pair], [&](ItemIndex in_a, ItemIndex in_b) { strays.add(pair, in_a, in_b); });
  std::vector<Evidence> evidence(match.threads.size());
  const auto count = [&](const MatchSide& side, StraysOfKey own, StraysOfKey others) {
    for (size_t at = 0; at < own.size(); ++at) {
      const auto [key, item, pair] = own[at];
      const bool is_lone = side.partner[item] == no_item;
      const bool is_found = at < others.size();
      evidence[pair].strays.count(is_found);
      if (is_lone && is_work(match.traits_of(side.process.form_of(item)).role))
        evidence[pair].lone_work.count(is_found && others[at].pair != pair);
    }
  };
  strays.for_each_key([&](StraysOfKey in_a, StraysOfKey in_b) {
    weigh_key(in_a, in_b, evidence);
    count(match.a, in_a, in_b);
    count(match.b, in_b, in_a);
  });
  return evidence;
}

// A worker may have got much the same jobs in both runs, in any order. It is known by starting as the others do.
void admit_workers(const Match& match, std::vector<bool>& in_pool) {
  const auto start_of = [&](const Pair& pair) {
    return pair.a != unpaired ? match.a.key(match.a.thread(pair.a).front())
                              : match.b.key(match.b.thread(pair.b).front());
  };
  std::unordered_set<Key> starts;
  for (size_t pair = 0; pair < in_pool.size(); ++pair)
    if (in_pool[pair]) starts.insert(start_of(match.threads[pair]));
  for (size_t pair = 0; pair < in_pool.size(); ++pair) in_pool[pair] = starts.contains(start_of(match.threads[pair]));
}

// Neither job stands opposite its like where it is. A changed call alone shows that only for twins.
bool is_out_of_line(const Match& match, const JobPair& job) {
  const auto is_equal = [&](ItemIndex in_a, ItemIndex in_b) { return match.is_equal(in_a, in_b); };
  const bool are_twins = std::ranges::equal(job[0], job[1], is_equal);
  const auto strays = [&](ItemIndex in_a, ItemIndex in_b) {
    return are_twins ? !is_equal(in_a, in_b) : in_a == no_item || in_b == no_item;
  };
  return std::ranges::any_of(job[0], [&](ItemIndex item) { return strays(item, match.a.partner[item]); }) &&
         std::ranges::any_of(job[1], [&](ItemIndex item) { return strays(match.b.partner[item], item); });
}

// Which pairs of threads make the calls of a pair of jobs.
class ThreadsOfJobs {
 public:
  explicit ThreadsOfJobs(const Match& match) : of_a_(match.a.partner.size()), of_b_(match.b.partner.size()) {
    for (uint32_t pair = 0; pair < match.threads.size(); ++pair) {
      for (const ItemIndex item : match.a.thread(match.threads[pair].a)) of_a_[item] = pair;
      for (const ItemIndex item : match.b.thread(match.threads[pair].b)) of_b_[item] = pair;
    }
  }

  std::array<uint32_t, 2> operator()(const JobPair& job) const {
    return {of_a_[job[0].front()], of_b_[job[1].front()]};
  }

 private:
  std::vector<uint32_t> of_a_, of_b_;
};

}  // namespace

void Match::find_pool() {
  const std::vector<Evidence> evidence = weigh_strays(*this);
  std::vector<bool> may_be_in_pool(threads.size());
  for (size_t pair = 0; pair < threads.size(); ++pair) {
    const Evidence& own = evidence[pair];
    const bool makes_other_objects = pool_shares_objects_ && own.strays.found != 0 && !is_caller(threads[pair]);
    in_pool[pair] = (own.has_surplus || makes_other_objects) && own.is_beyond_chance();
    may_be_in_pool[pair] = in_pool[pair] || own.meets_other_thread;
  }
  // Once objects have been paired through their jobs, the two must not part.
  const bool keeps_jobs = objects_final_ && !jobs_.empty();
  if (!keeps_jobs) {
    admit_workers(*this, may_be_in_pool);
    jobs_ = pair_jobs(*this, may_be_in_pool);
  }
  if (jobs_.empty()) return admit_workers(*this, in_pool);

  const ThreadsOfJobs threads_of(*this);
  for (const JobPair& job : jobs_) {
    const auto [one, other] = threads_of(job);
    if (!keeps_jobs && (one == other || !is_out_of_line(*this, job))) continue;
    in_pool[one] = true;
    in_pool[other] = true;
  }
  admit_workers(*this, in_pool);
  std::erase_if(jobs_, [&](const JobPair& job) {
    const auto [one, other] = threads_of(job);
    const bool is_callers = one == other && is_caller(threads[one]);
    return !in_pool[one] && !in_pool[other] && !(is_callers && has_pool());
  });
}

}  // namespace cudump::diff
