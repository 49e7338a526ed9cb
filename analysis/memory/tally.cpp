#include "analysis/memory/tally.h"

#include "base/sorting.h"

namespace cudump::memory {

void Tally::Mark::set(Amount new_sum) {
  ++version;
  sum = new_sum;
}

void Tally::Mark::preserve(LineId line, Amount amount) {
  if (line >= copies.size()) copies.resize(line + 1);
  if (copies[line].version != version) copies[line] = {version, amount};
}

Amount& Tally::to_change(LineId line) {
  if (line >= by_line_.size()) by_line_.resize(line + 1);
  peak_.preserve(line, by_line_[line]);
  peak_of_slice_.preserve(line, by_line_[line]);
  return by_line_[line];
}

bool Tally::add(LineId line, uint64_t bytes) {
  for (Amount* amount : {&to_change(line), &sum_}) {
    amount->bytes += bytes;
    ++amount->count;
  }
  if (sum_.bytes > peak_of_slice_.sum.bytes) peak_of_slice_.set(sum_);
  if (sum_.bytes <= peak_.sum.bytes) return false;
  peak_.set(sum_);
  return true;
}

void Tally::remove(LineId line, uint64_t bytes) {
  for (Amount* amount : {&to_change(line), &sum_}) {
    amount->bytes -= bytes;
    --amount->count;
  }
}

Holdings Tally::at(const Mark& mark) const {
  Holdings holdings{mark.sum};
  for (LineId line = 0; line < by_line_.size(); ++line) {
    const bool has_changed = line < mark.copies.size() && mark.copies[line].version == mark.version;
    const Amount amount = has_changed ? mark.copies[line].amount : by_line_[line];
    if (amount.count != 0) holdings.lines.push_back({amount, line});
  }
  sort_stably(holdings.lines, std::greater(), &Holding::bytes);
  return holdings;
}

Holdings Tally::now() const { return at({.sum = sum_}); }

std::vector<Holdings> Tally::over_time() const {
  std::vector<Holdings> slices = slices_;
  slices.push_back(at(peak_of_slice_));
  return slices;
}

// Slices double in length as the run goes on, so their number is bounded.
void Tally::close_slice() {
  slices_.push_back(at(peak_of_slice_));
  peak_of_slice_.set(sum_);
  if (slices_.size() < most_slices) return;
  std::vector<Holdings> merged;
  for (size_t first = 0; first < most_slices; first += 2) {
    const size_t higher = slices_[first].bytes >= slices_[first + 1].bytes ? first : first + 1;
    merged.push_back(std::move(slices_[higher]));
  }
  slices_ = std::move(merged);
  slice_length_ *= 2;
}

}  // namespace cudump::memory
