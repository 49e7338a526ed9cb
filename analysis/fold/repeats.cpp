#include "analysis/fold/repeats.h"

#include <utility>

namespace cudump {
namespace {

constexpr uint64_t rolling_factor = 0x9e3779b97f4a7c15;

}  // namespace

uint64_t Repeats::hash_of(size_t from, size_t length) const {
  const uint64_t after = from + length == end_ ? hash_ : at(from + length).hash_before;
  return after - at(from).hash_before * powers_[length];
}

void Repeats::push(uint64_t shape, size_t round) {
  if (end_ - first_ == entries_.size()) grow();
  const size_t index = end_;
  Entry& entry = entries_[index & mask_];
  entry.shape = shape;
  entry.hash_before = hash_;
  entry.round = round;
  hash_ = hash_ * rolling_factor + shape;
  ++end_;
  for (const Chain chain : {short_grams, long_grams}) {
    const size_t length = std::min(gram_lengths[chain], end_ - first_);
    entry.keys[chain] = hash_of(end_ - length, length) >> 32;
  }
  entry.keys[due] = static_cast<uint32_t>(index + round);
  link(index);
}

void Repeats::pop() {
  --end_;
  const Entry& entry = at(end_);
  hash_ = entry.hash_before;
  for (size_t chain = 0; chain < chain_count; ++chain)
    if (is_linked(entry, chain)) heads_[chain][entry.keys[chain] & mask_] = entry.previous[chain];
}

void Repeats::link(size_t index) {
  Entry& entry = entries_[index & mask_];
  for (size_t chain = 0; chain < chain_count; ++chain)
    if (is_linked(entry, chain)) entry.previous[chain] = std::exchange(heads_[chain][entry.keys[chain] & mask_], index);
}

void Repeats::grow() {
  const size_t size = std::max<size_t>(4, 2 * entries_.size());
  std::vector<Entry> larger(size);
  for (size_t index = first_; index < end_; ++index) larger[index % size] = at(index);
  entries_ = std::move(larger);
  mask_ = size - 1;
  for (std::vector<size_t>& heads : heads_) heads.assign(size, none);
  for (size_t index = first_; index < end_; ++index) link(index);
  while (powers_.size() <= size) powers_.push_back(powers_.empty() ? 1 : powers_.back() * rolling_factor);
}

}  // namespace cudump
