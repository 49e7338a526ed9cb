// A trace does not say where the jobs of a pool start and end. But a job makes objects for itself, uses them and lets
// them go. So a stretch of a thread that holds the whole life of each such object made in it stands in for a job.
#pragma once

#include "analysis/diff/match/match.h"

namespace cudump::diff {

struct Job {
  std::span<const ItemIndex> calls;
  uint64_t hash;  // equal for twins, which do exactly the same, each with its own objects
};

// For each object, whether more than one thread names it.
std::vector<bool> shared_objects(const SideProcess& process);

class JobFinder {
 public:
  JobFinder(const Match& match, const MatchSide& side);

  // A job may hold shorter ones, such as the rounds of its loop.
  enum class Nesting : uint8_t { outermost, all };
  // Once for each thread.
  std::vector<Job> jobs_of(size_t thread, Nesting nesting);

 private:
  static constexpr uint32_t not_made = UINT32_MAX;
  // All places are among the calls of the thread.
  struct Life {
    size_t begin, end;
  };

  void read_calls(size_t thread);
  uint64_t read_call(uint32_t place);
  bool is_bulk_of(const Life& part, const Life& whole) const;
  std::span<const ItemIndex> calls_of(const Life& life) const { return calls_.first(life.end).subspan(life.begin); }
  Job job_of(const Life& life) const;

  const Match& match_;
  const MatchSide& side_;
  std::vector<bool> is_shared_;
  std::vector<uint32_t> made_at_;  // for each object that is not shared
  std::span<const ItemIndex> calls_;
  std::vector<uint32_t> ends_;  // for each call, behind the last use of what it makes, or 0
  std::vector<uint64_t>
      sums_;  // of a hash of each two neighbours so far, so that a job of any length is hashed at once
};

// Which job of A is which of B, among those of the chosen pairs of threads and of the thread that started the process.
std::vector<JobPair> pair_jobs(const Match& match, const std::vector<bool>& is_chosen);

}  // namespace cudump::diff
