// What the workers do shows what a job looks like. Each is paired with its twin, or else with the job most like it,
// on a worker of the other run or among the calls of its first thread.
#include <algorithm>

#include "analysis/diff/match/jobs.h"
#include "base/sorting.h"

namespace cudump::diff {
namespace {

constexpr size_t most_calls_weighed = 512;

// The jobs of both runs that do exactly the same.
struct Twins {
  std::array<std::vector<Job>, 2> left;  // the next to be paired is the last
  bool is_job = false;                   // the pool has run one of them
  size_t length = 0;
};

// Of the jobs that one run has more of.
struct Spare {
  Twins* twins;
  std::pair<size_t, ItemIndex> order;  // length and start
  std::vector<Key> keys;               // of its first calls, sorted
};

template <class Project>
size_t count_common(std::span<const Key> a, std::span<const Key> b, const Project& project) {
  size_t common = 0;
  while (!a.empty() && !b.empty()) {
    const auto one = project(a.front()), other = project(b.front());
    common += one == other;
    a = a.subspan(one <= other);
    b = b.subspan(other <= one);
  }
  return common;
}

// From 0 to 1. A call counts half if it is changed.
double likeness(std::span<const Key> a, std::span<const Key> b) {
  const size_t common = count_common(a, b, std::identity()) + count_common(a, b, subject_of);
  return static_cast<double>(common) / static_cast<double>(a.size() + b.size());
}

// Calls that are not weighed count only by their number.
double likeness_of_rest(size_t length_a, size_t length_b) {
  const auto [shorter, longer] = std::minmax(length_a, length_b);
  return static_cast<double>(std::max(shorter, most_calls_weighed)) /
         static_cast<double>(std::max(longer, most_calls_weighed));
}

struct Period {
  ItemIndex first = no_item, last = 0;
};

class JobPairer {
 public:
  JobPairer(const Match& match, const std::vector<Pair>& workers) : match_(match) {
    for (const int side : {0, 1}) gather(side, workers);
  }

  std::vector<JobPair> run() {
    // The longest first, so that the rounds of a job's loop are not taken from it.
    sort_stably(all_twins_, [](const Twins& x, const Twins& y) { return x.length > y.length; });
    for (Twins& twins : all_twins_)
      if (twins.is_job) join(twins, twins);
    join_changed();
    return std::move(pairs_);
  }

 private:
  const MatchSide& side_of(int side) const { return side == 0 ? match_.a : match_.b; }

  void gather(int side, const std::vector<Pair>& workers) {
    const MatchSide& own = side_of(side);
    taken_[side].resize(own.partner.size());
    JobFinder finder(match_, own);
    std::vector<Job> of_workers;
    for (const Pair& pair : workers) {
      const size_t thread = side == 0 ? pair.a : pair.b;
      if (thread == unpaired) continue;
      std::ranges::copy(finder.jobs_of(thread, JobFinder::Nesting::outermost), std::back_inserter(of_workers));
      busy_[side].first = std::min(busy_[side].first, own.thread(thread).front());
      busy_[side].last = std::max(busy_[side].last, own.thread(thread).back());
    }
    if (is_caller(match_.threads.front())) {
      std::vector<Job> of_caller = finder.jobs_of(0, JobFinder::Nesting::all);
      sort_stably(of_caller, [&](const Job& x, const Job& y) { return distance_of(side, x) > distance_of(side, y); });
      for (const Job& job : of_caller) add(side, job, false);
    }
    sort_stably(of_workers, [](const Job& x, const Job& y) { return x.calls.front() > y.calls.front(); });
    for (const Job& job : of_workers) add(side, job, true);
  }

  void add(int side, const Job& job, bool is_of_worker) {
    const auto [entry, is_new] = by_hash_.try_emplace(job.hash, all_twins_.size());
    if (is_new) all_twins_.push_back({.length = job.calls.size()});
    Twins& twins = all_twins_[entry->second];
    twins.left[side].push_back(job);
    twins.is_job |= is_of_worker;
  }

  // From the time in which the workers ran, in calls.
  ItemIndex distance_of(int side, const Job& job) const {
    const auto [first, last] = busy_[side];
    if (job.calls.front() > last) return job.calls.front() - last;
    return first - std::min(first, job.calls.back());
  }

  // Of the next to be paired, those that hold a paired job or lie in one.
  void drop_taken(int side, Twins& twins) const {
    std::vector<Job>& left = twins.left[side];
    const auto is_taken = [&](ItemIndex item) { return taken_[side][item]; };
    while (!left.empty() && std::ranges::any_of(left.back().calls, is_taken)) left.pop_back();
  }

  void join_next(Twins& in_a, Twins& in_b) {
    pairs_.push_back({in_a.left[0].back().calls, in_b.left[1].back().calls});
    for (const int side : {0, 1})
      for (const ItemIndex item : pairs_.back()[side]) taken_[side][item] = true;
    in_a.left[0].pop_back();
    in_b.left[1].pop_back();
  }

  void join(Twins& in_a, Twins& in_b) {
    while (true) {
      drop_taken(0, in_a);
      drop_taken(1, in_b);
      if (in_a.left[0].empty() || in_b.left[1].empty()) return;
      join_next(in_a, in_b);
    }
  }

  static bool has_spare(int side, const Twins& twins) { return twins.left[side].size() > twins.left[1 - side].size(); }

  std::vector<Spare> spares_of(int side) {
    std::vector<Spare> spares;
    for (Twins& twins : all_twins_)
      if (has_spare(side, twins)) spares.push_back({&twins, {twins.length, twins.left[side].back().calls.front()}});
    sort_stably(spares, [](const Spare& x, const Spare& y) { return x.order < y.order; });
    return spares;
  }

  const std::vector<Key>& keys_of(int side, Spare& spare) const {
    if (!spare.keys.empty()) return spare.keys;
    const std::span<const ItemIndex> calls = spare.twins->left[side].back().calls;
    for (const ItemIndex item : calls.first(std::min(calls.size(), most_calls_weighed)))
      spare.keys.push_back(side_of(side).key(item));
    std::ranges::sort(spare.keys);
    return spare.keys;
  }

  struct Candidate {
    std::pair<double, ItemIndex> order;  // unlikeness and distance
    std::array<Twins*, 2> twins;
  };

  // So that time stays linear, only those that are next to it in length and start are looked at.
  void add_candidates(int side, Spare& job, std::span<Spare> others, std::vector<Candidate>& candidates) const {
    constexpr size_t most_neighbours = 32, most_times_longer = 3;
    constexpr double least_likeness = 0.5;
    const size_t middle = std::ranges::lower_bound(others, job.order, {}, &Spare::order) - others.begin();
    const size_t first = middle - std::min(middle, most_neighbours);
    for (Spare& other : others.first(std::min(others.size(), middle + most_neighbours)).subspan(first)) {
      if (other.twins->length > most_times_longer * job.twins->length) continue;
      const double alike = likeness(keys_of(side, job), keys_of(1 - side, other)) *
                           likeness_of_rest(job.twins->length, other.twins->length);
      if (alike < least_likeness) continue;
      Candidate candidate{{-alike, distance_of(1 - side, other.twins->left[1 - side].back())}, {}};
      candidate.twins[side] = job.twins;
      candidate.twins[1 - side] = other.twins;
      candidates.push_back(candidate);
    }
  }

  // The first thread has them in both runs, so they need not be jobs, and stay in its order.
  static void pass_over(Twins& in_a, Twins& in_b) {
    while (has_spare(0, in_a) && has_spare(1, in_b)) {
      in_a.left[0].pop_back();
      in_b.left[1].pop_back();
    }
  }

  void join_changed() {
    std::array<std::vector<Spare>, 2> spares{spares_of(0), spares_of(1)};
    std::vector<Candidate> candidates;
    for (const int side : {0, 1})
      for (Spare& spare : spares[side])
        if (side == 0 || spare.twins->is_job) add_candidates(side, spare, spares[1 - side], candidates);
    sort_stably(candidates, [](const Candidate& x, const Candidate& y) { return x.order < y.order; });
    for (const Candidate& candidate : candidates) {
      Twins &in_a = *candidate.twins[0], &in_b = *candidate.twins[1];
      if (!in_a.is_job && !in_b.is_job) {
        pass_over(in_a, in_b);
        continue;
      }
      drop_taken(0, in_a);
      drop_taken(1, in_b);
      if (!has_spare(0, in_a) || !has_spare(1, in_b)) continue;
      // The first thread may have taken twins of the changed job in both runs.
      join(in_a, in_a);
      join(in_b, in_b);
      join(in_a, in_b);
    }
  }

  const Match& match_;
  std::vector<Twins> all_twins_;
  std::unordered_map<uint64_t, size_t> by_hash_;
  std::array<std::vector<bool>, 2> taken_;
  std::array<Period, 2> busy_;  // when the workers ran
  std::vector<JobPair> pairs_;
};

}  // namespace

std::vector<JobPair> pair_jobs(const Match& match, const std::vector<bool>& is_chosen) {
  std::vector<Pair> workers;
  for (size_t pair = 0; pair < match.threads.size(); ++pair)
    if (is_chosen[pair] && !is_caller(match.threads[pair])) workers.push_back(match.threads[pair]);
  return workers.empty() ? std::vector<JobPair>() : JobPairer(match, workers).run();
}

}  // namespace cudump::diff
