#include "analysis/fold/repeats.h"

#include <utility>

namespace cudump {
namespace {

constexpr uint64_t rolling_factor = 0x9e3779b97f4a7c15;

}  // namespace

uint32_t Repeats::key_of_gram(size_t end, size_t length) const {
  const size_t held = std::min(length, end - entries_.first());
  return hash_of(end - held, held) >> 32;
}

void Repeats::push(uint64_t shape, size_t round) {
  entries_.fetch(entries_.end() + 8);
  Entry& entry = entries_.push();
  entry.shape = shape;
  entry.hash_before = hash_;
  entry.round = static_cast<uint32_t>(round);
  hash_ = hash_ * rolling_factor + shape;
  if (powers_.size() <= entries_.capacity()) resize_indexes();
  entry.gram_key = key_of_gram(entries_.end(), gram_length);
  link(entries_.end() - 1);
}

void Repeats::pop() {
  const size_t index = entries_.end() - 1;
  const Entry& entry = entries_.top();
  hash_ = entry.hash_before;
  shape_heads_[entry.shape] = entry.previous_shape;
  gram_heads_[entry.gram_key] = entry.previous_gram;
  if (entry.round != 0) due_heads_[index + entry.round] = entry.previous_due;
  if (index % anchor_spacing == 0) {
    const Anchor& anchor = anchors_[index / anchor_spacing];
    anchor_heads_[anchor.key] = anchor.previous;
  }
  while (prospects_.size() != 0 && prospects_.top().index == index) prospects_.pop();
  entries_.pop();
}

void Repeats::drop_front() {
  while (prospects_.size() != 0 && prospects_[prospects_.first()].index == entries_.first()) prospects_.drop_front();
  entries_.drop_front();
}

void Repeats::link(size_t index) {
  Entry& entry = entries_[index];
  entry.previous_shape = std::exchange(shape_heads_[entry.shape], index);
  entry.previous_gram = std::exchange(gram_heads_[entry.gram_key], index);
  if (entry.round != 0) entry.previous_due = std::exchange(due_heads_[index + entry.round], index);
  if (index % anchor_spacing != 0) return;
  Anchor& anchor = anchors_[index / anchor_spacing];
  anchor.key = key_of_gram(index + 1, anchor_length);
  anchor.previous = std::exchange(anchor_heads_[anchor.key], index);
}

void Repeats::find_prospects() {
  const size_t end = entries_.end(), top = end - 1;
  const uint32_t key = key_of_gram(end, anchor_length);
  size_t index = anchor_heads_[key];
  for (size_t tried = 0; tried < most_candidates && index >= entries_.first(); ++tried) {
    const Anchor& anchor = anchors_[index / anchor_spacing];
    const size_t length = top - index;
    if (anchor.key == key && length >= long_round) {
      const size_t matched = length - anchor_spacing;
      if (length + matched > entries_.size() || has_prospects(most_candidates)) return;
      if (hash_of(end - length - matched, matched) == hash_of(end - matched, matched))
        prospects_.push() = {top, length};
    }
    index = anchor.previous;
  }
}

std::vector<size_t> Repeats::prospective_lengths() const {
  std::vector<size_t> lengths;
  for (size_t count = 1; has_prospects(count); ++count)
    if (const size_t length = prospects_[prospects_.end() - count].length; 2 * length <= entries_.size())
      lengths.push_back(length);
  std::ranges::sort(lengths);
  return lengths;
}

// The top is not linked yet.
void Repeats::resize_indexes() {
  const size_t capacity = entries_.capacity();
  while (powers_.size() <= capacity) powers_.push_back(powers_.back() * rolling_factor);
  anchors_.reset(capacity / anchor_spacing);
  anchor_heads_.reset(8 * capacity / anchor_spacing);
  shape_heads_.reset(std::min(capacity, long_round));
  gram_heads_.reset(std::min(capacity, 4 * long_round));
  due_heads_.reset(capacity);
  for (size_t index = entries_.first(); index + 1 < entries_.end(); ++index) link(index);
}

}  // namespace cudump
