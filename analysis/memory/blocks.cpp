#include "analysis/memory/blocks.h"

#include <algorithm>

#include "base/sorting.h"

namespace cudump::memory {
namespace {

std::vector<Blocks::Group> grouped(const std::vector<model::Block>& blocks) {
  std::map<std::pair<std::string_view, uint64_t>, Blocks::Group> groups;
  for (const model::Block& block : blocks) {
    const std::string_view function = block.maker->name;
    Blocks::Group& group =
        groups.try_emplace({function, block.bytes}, Blocks::Group{function, block.bytes, 0, block.made_by})
            .first->second;
    ++group.count;
    group.first_seq = std::min(group.first_seq, block.made_by);
  }
  std::vector<Blocks::Group> sorted;
  sorted.reserve(groups.size());
  for (const auto& [key, group] : groups) sorted.push_back(group);
  sort_stably(sorted, std::greater(), [](const Blocks::Group& group) { return group.size * group.count; });
  return sorted;
}

}  // namespace

void Blocks::take(const Held& block, When when) {
  alive_[block.id] = block;
  tally_.advance(when.time);
  const bool is_peak = tally_.add(block.line, block.bytes);
  sample(when.time);
  if (block.is_pooled) pools_.used += block.bytes;
  pools_.reserved = std::max(pools_.reserved, pools_.used);
  taken_since_peak_.insert(block.id);
  if (!is_peak) return;
  peak_ = {when, live()};
  ended_since_peak_.clear();
  taken_since_peak_ = std::unordered_set<ObjectId>();
}

bool Blocks::give_back(ObjectId id, When when) {
  const auto node = alive_.extract(id);
  if (!node) return false;
  const Held& block = node.mapped();
  const bool is_older_than_peak = !taken_since_peak_.contains(id);
  taken_since_peak_.erase(id);
  if (is_older_than_peak) ended_since_peak_.push_back(block);
  if (block.is_pooled) pools_.used -= block.bytes;
  tally_.advance(when.time);
  tally_.remove(block.line, block.bytes);
  sample(when.time);
  return true;
}

void Blocks::note_refusal(When when) {
  if (first_refusal_) return;
  std::vector<model::Block> alive;
  alive.reserve(alive_.size());
  for (const auto& [id, block] : alive_) alive.push_back(block);
  first_refusal_ = {when, live(), grouped(alive)};
}

void Blocks::sample(int64_t time) {
  tally_.advance(time);
  while (time / sample_length_ >= static_cast<int64_t>(most_samples)) halve_samples();
  const uint64_t before = samples_.empty() ? 0 : samples_.back().live;
  samples_.resize(static_cast<size_t>(time / sample_length_) + 1, {before, before});
  samples_.back() = {live(), std::max(samples_.back().peak, live())};
}

void Blocks::halve_samples() {
  if (samples_.size() % 2 != 0) samples_.push_back({samples_.back().live, samples_.back().live});
  for (size_t at = 0; at < samples_.size(); at += 2)
    samples_[at / 2] = {samples_[at + 1].live, std::max(samples_[at].peak, samples_[at + 1].peak)};
  samples_.resize(samples_.size() / 2);
  sample_length_ *= 2;
}

void Blocks::trim_pools(uint64_t kept_bytes) {
  pools_.reserved = std::min(pools_.reserved, std::max(pools_.used, kept_bytes));
}

uint64_t Blocks::kept_in_pools(uint64_t threshold) const {
  return std::max(std::min(pools_.reserved, threshold), pools_.used) - pools_.used;
}

Blocks::Moment Blocks::peak() const {
  std::vector<model::Block> alive = ended_since_peak_;
  for (const auto& [id, block] : alive_)
    if (!taken_since_peak_.contains(id)) alive.push_back(block);
  Moment peak = peak_;
  peak.alive = grouped(alive);
  return peak;
}

}  // namespace cudump::memory
