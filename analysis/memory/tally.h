// Bytes by line: now, at their peak, and over time. Its memory grows with the lines, not with the run.
#pragma once

#include "analysis/memory/lines.h"

namespace cudump::memory {

struct Amount {
  uint64_t bytes = 0, count = 0;
};

struct Holding : Amount {
  LineId line = 0;
};

struct Holdings : Amount {
  std::vector<Holding> lines;  // those that hold something, the largest first
};

class Tally {
 public:
  static constexpr size_t most_slices = 512;

  // In nanoseconds since the process began. Changes count as made at the latest time given.
  void advance(int64_t time) {
    while (time >= slice_length_ * static_cast<int64_t>(slices_.size() + 1)) close_slice();
  }
  // True if the sum has never been so high.
  bool add(LineId line, uint64_t bytes);
  void remove(LineId line, uint64_t bytes);

  uint64_t live() const { return sum_.bytes; }
  Holdings now() const;
  Holdings at_peak() const { return at(peak_); }
  // The highest moment of each slice of time so far.
  std::vector<Holdings> over_time() const;
  int64_t slice_length() const { return slice_length_; }

 private:
  // A moment, set at no cost: a line's amount is copied only when it first changes afterwards.
  struct Mark {
    struct Copy {
      uint64_t version = 0;
      Amount amount;
    };

    uint64_t version = 1;
    Amount sum;
    std::vector<Copy> copies;

    void set(Amount new_sum);
    void preserve(LineId line, Amount amount);
  };

  Amount& to_change(LineId line);
  Holdings at(const Mark& mark) const;
  void close_slice();

  Amount sum_;
  std::vector<Amount> by_line_;
  Mark peak_, peak_of_slice_;
  std::vector<Holdings> slices_;
  int64_t slice_length_ = 1000;
};

}  // namespace cudump::memory
