#include "analysis/diff/match/episodes.h"

#include <algorithm>

namespace cudump::diff {

Episodes::Episodes(const Match& match, const MatchSide& side)
    : match_(match), side_(side), lives_(side.process.objects.size()), contains_(side.process.items.size()) {
  if (std::ranges::find(match.in_pool, true) == match.in_pool.end()) return;
  find_lives();

  std::vector<Stretch> lives;
  std::copy_if(lives_.begin(), lives_.end(), std::back_inserter(lives),
               [](const Stretch& life) { return life.thread < shared; });
  std::sort(lives.begin(), lives.end(), [](const Stretch& x, const Stretch& y) {
    return std::pair(x.thread, x.begin) < std::pair(y.thread, y.begin);
  });
  for (const Stretch& life : lives) {
    if (episodes_.empty() || episodes_.back().thread != life.thread || episodes_.back().end <= life.begin)
      episodes_.push_back(life);
    episodes_.back().end = std::max(episodes_.back().end, life.end);
  }
  for (const Stretch& episode : episodes_)
    for (size_t at = 0; at < episode.end - episode.begin; ++at) contains_[item_at(episode, at)] = true;
}

void Episodes::find_lives() {
  const SideProcess& process = side_.process;
  for (uint32_t thread = 0; thread < process.threads.size(); ++thread) {
    uint32_t at = 0;
    for (const ItemIndex item : process.threads[thread]) {
      process.for_each_reference(item, [&](Reference reference) {
        if (reference.opaque) return;
        Stretch& life = lives_[reference.object];
        if (life.thread == unused && side_.is_pool_work[item] && process.objects[reference.object].creator == item)
          life = {thread, at};
        if (life.thread != thread) life.thread = shared;
        life.end = at + 1;
      });
      ++at;
    }
  }
}

std::vector<Key> Episodes::keys_of(const Stretch& episode) const {
  std::vector<Key> keys(episode.end - episode.begin);
  for (size_t at = 0; at < keys.size(); ++at) keys[at] = match_.key(side_, item_at(episode, at));
  return keys;
}

// Its own objects are known by when it made them.
uint64_t Episodes::hash_of(const Stretch& episode) const {
  uint64_t hash = 0;
  for (size_t at = 0; at < episode.end - episode.begin; ++at) {
    hash = mix(hash, match_.key(side_, item_at(episode, at)));
    side_.process.for_each_reference(item_at(episode, at), [&](Reference reference) {
      if (!reference.opaque && is_local(reference.object))
        hash = mix(hash, lives_[reference.object].begin - episode.begin);
    });
  }
  return hash;
}

std::vector<Profile> Episodes::profiles_of(const std::vector<Stretch>& episodes) const {
  std::vector<Profile> profiles(episodes.size());
  for (size_t index = 0; index < episodes.size(); ++index)
    for (const Key key : keys_of(episodes[index])) profiles[index].add(key);
  return profiles;
}

Episodes::Steps Episodes::steps_of(const Episodes& a, const Stretch& in_a, const Episodes& b, const Stretch& in_b) {
  Steps steps;
  size_t next_a = 0, next_b = 0;
  const auto opposite = [&](size_t from_a, size_t from_b, size_t count) {
    while (next_a < from_a) steps.emplace_back(a.item_at(in_a, next_a++), no_item);
    while (next_b < from_b) steps.emplace_back(no_item, b.item_at(in_b, next_b++));
    for (; count > 0; --count) steps.emplace_back(a.item_at(in_a, next_a++), b.item_at(in_b, next_b++));
  };
  align(a.keys_of(in_a), b.keys_of(in_b), opposite);
  opposite(in_a.end - in_a.begin, in_b.end - in_b.begin, 0);
  return steps;
}

void Episodes::line_up(const Episodes& a, const Episodes& b, const std::function<void(const Steps&, bool)>& visit) {
  // Twins are taken out first, because there may be millions and a profile is large.
  std::unordered_map<uint64_t, std::vector<size_t>> waiting;
  for (size_t index = b.episodes_.size(); index-- > 0;) waiting[b.hash_of(b.episodes_[index])].push_back(index);
  std::vector<bool> taken(b.episodes_.size());
  std::vector<Stretch> rest_a, rest_b;
  for (const Stretch& episode : a.episodes_) {
    std::vector<size_t>& twins = waiting[a.hash_of(episode)];
    if (twins.empty()) {
      rest_a.push_back(episode);
      continue;
    }
    visit(steps_of(a, episode, b, b.episodes_[twins.back()]), true);
    taken[twins.back()] = true;
    twins.pop_back();
  }
  for (size_t index = 0; index < taken.size(); ++index)
    if (!taken[index]) rest_b.push_back(b.episodes_[index]);
  for (const Pair& pair : pair_by_likeness(a.profiles_of(rest_a), b.profiles_of(rest_b)))
    visit(steps_of(a, pair.a == unpaired ? Stretch{} : rest_a[pair.a], b,
                   pair.b == unpaired ? Stretch{} : rest_b[pair.b]),
          false);
}

}  // namespace cudump::diff
