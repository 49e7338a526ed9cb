// Arithmetic on the bytes that work touches.
#pragma once

#include <map>

#include "analysis/model/process_state.h"

namespace cudump::check {

// An allocation or an array, and a range counted from its first byte. An array counts as tightly packed.
struct Touch {
  ObjectId object = 0;
  Range range;

  // No object if the memory is unknown, pageable or freed, or the range is empty or makes no sense.
  static Touch of(const model::Operation& operation, const model::Occasion& occasion, const model::Memory& memory);
};

bool is_contiguous(const Range& range);
bool overlaps(const Range& range, uint64_t begin, uint64_t end);
// False for ranges that are too many rows each to compare.
bool overlaps(const Range& one, const Range& other);

constexpr uint64_t most_rows_walked = 1 << 16;

// Visits the range as stretches of bytes, until `visit` returns false. False if they are too many.
template <class Visit>
bool for_each_stretch(const Range& range, Visit&& visit) {
  if (is_contiguous(range)) {
    visit(range.begin(), range.end());
    return true;
  }
  if (range.rows > most_rows_walked / range.layers) return false;
  for (uint64_t layer = 0; layer < range.layers; ++layer)
    for (uint64_t row = 0; row < range.rows; ++row)
      if (const uint64_t begin = range.row_address(row, layer); !visit(begin, begin + range.width)) return true;
  return true;
}

// Stretches of bytes that do not overlap, each with a value.
template <class T>
class Stretches {
 public:
  struct Stretch {
    uint64_t end;
    T value;
  };

  void assign(uint64_t begin, uint64_t end, const T& value) {
    auto first = first_ending_after(begin);
    if (first != stretches_.end() && first->first == begin && first->second.end == end) {
      first->second.value = value;
      return;
    }
    const auto last = stretches_.lower_bound(end);
    std::optional<Stretch> tail;
    if (first != last && std::prev(last)->second.end > end) tail = std::prev(last)->second;
    if (first != last && first->first < begin) first++->second.end = begin;
    stretches_.erase(first, last);
    if (tail) stretches_.emplace(end, *tail);
    stretches_.emplace(begin, Stretch{end, value});
  }

  // Visits those that overlap, with their bounds, and drops each for which `visit` returns false.
  template <class Visit>
  void sift(uint64_t begin, uint64_t end, Visit&& visit) {
    for (auto at = first_ending_after(begin); at != stretches_.end() && at->first < end;)
      at = visit(at->first, at->second.end, at->second.value) ? std::next(at) : stretches_.erase(at);
  }

  void clear() { stretches_.clear(); }

 private:
  auto first_ending_after(uint64_t offset) {
    const auto after = stretches_.upper_bound(offset);
    return after != stretches_.begin() && std::prev(after)->second.end > offset ? std::prev(after) : after;
  }

  std::map<uint64_t, Stretch> stretches_;
};

}  // namespace cudump::check
