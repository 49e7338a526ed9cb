#include "analysis/diff/match/jobs.h"

#include <algorithm>

namespace cudump::diff {

std::vector<bool> shared_objects(const SideProcess& process) {
  std::vector<size_t> first_user(process.objects.size(), unpaired);
  std::vector<bool> is_shared(process.objects.size());
  for (size_t thread = 0; thread < process.threads.size(); ++thread) {
    for (const ItemIndex item : process.threads[thread]) {
      process.for_each_reference(item, [&](Reference reference) {
        if (reference.opaque) return;
        size_t& first = first_user[reference.object];
        first = std::min(first, thread);
        if (first != thread) is_shared[reference.object] = true;
      });
    }
  }
  return is_shared;
}

JobFinder::JobFinder(const Match& match, const MatchSide& side)
    : match_(match), side_(side), is_shared_(shared_objects(side.process)), made_at_(is_shared_.size(), not_made) {}

std::vector<Job> JobFinder::jobs_of(size_t thread, Nesting nesting) {
  read_calls(thread);
  std::vector<Job> jobs;
  std::vector<Life> outermost;  // from the last to the first
  for (size_t next = calls_.size(); next > 0; --next) {
    Life life{next - 1, ends_[next - 1]};
    if (life.end == 0) continue;
    const auto is_behind = [&](const Life& other) { return other.begin >= life.end; };
    const std::span<const Life> held(std::ranges::partition_point(outermost, is_behind), outermost.end());
    if (!held.empty()) life.end = std::max(life.end, held.front().end);
    for (const Life& part : held)
      if (nesting == Nesting::all && !is_bulk_of(part, life)) jobs.push_back(job_of(part));
    outermost.resize(outermost.size() - held.size());
    outermost.push_back(life);
  }
  for (const Life& life : outermost) jobs.push_back(job_of(life));
  return jobs;
}

void JobFinder::read_calls(size_t thread) {
  calls_ = side_.thread(thread);
  ends_.assign(calls_.size(), 0);
  sums_.resize(calls_.size());
  uint64_t before = 0, sum = 0;
  for (uint32_t place = 0; place < calls_.size(); ++place) {
    const uint64_t hash = read_call(place);
    sum += mix(std::rotl(before, 1), hash);
    sums_[place] = sum;
    before = hash;
  }
}

// Gives the call's hash. An object of the thread's own that has no partner yet is known by its age.
uint64_t JobFinder::read_call(uint32_t place) {
  const ItemIndex item = calls_[place];
  uint64_t hash = side_.key(item);
  side_.process.for_each_reference(item, [&](Reference reference) {
    if (reference.opaque || is_shared_[reference.object]) return;
    uint32_t& made = made_at_[reference.object];
    if (side_.process.objects[reference.object].creator == item) made = place;
    if (made >= place) return;
    ends_[made] = place + 1;
    if (side_.object_partner[reference.object] == 0) hash = mix(hash, place - made);
  });
  return hash;
}

// A job may start by making several objects. What follows the first is then no job of its own.
bool JobFinder::is_bulk_of(const Life& part, const Life& whole) const {
  const auto only_manages = [&](ItemIndex item) {
    const Role role = match_.traits_of(side_.process.form_of(item)).role;
    return role == Role::memory || !is_work(role);
  };
  return std::ranges::all_of(calls_of({whole.begin, part.begin}), only_manages) &&
         std::ranges::all_of(calls_of({part.end, whole.end}), only_manages);
}

Job JobFinder::job_of(const Life& life) const {
  const uint64_t of_rest = sums_[life.end - 1] - sums_[life.begin];
  return {calls_of(life), mix(side_.key(calls_[life.begin]), of_rest)};
}

}  // namespace cudump::diff
