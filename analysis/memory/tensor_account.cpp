#include "analysis/memory/tensor_account.h"

namespace cudump::memory {

void TensorAccount::add(LineId line, uint64_t bytes, When when) {
  is_used_ = true;
  alive_.advance(when.time);
  const bool is_peak = alive_.add(line, bytes);
  if (!is_peak) return;
  peak_ = when;
  reserved_at_peak_ = reserved_now();
}

void TensorAccount::remove(LineId line, uint64_t bytes, When when) {
  alive_.advance(when.time);
  alive_.remove(line, bytes);
}

void TensorAccount::reserve(uint64_t bytes, When when) {
  reserved_.advance(when.time);
  reserved_.add(0, bytes);
}

void TensorAccount::release(uint64_t bytes, When when) {
  reserved_.advance(when.time);
  reserved_.remove(0, bytes);
}

void TensorAccount::note_refusal(const Refusal& refusal) {
  const bool is_allocators = refusal.line.has_value();
  is_used_ |= is_allocators;
  if (is_allocators || !last_refusal_ || !last_refusal_->line) last_refusal_ = refusal;
}

void TensorAccount::advance(int64_t time) {
  alive_.advance(time);
  reserved_.advance(time);
}

TensorMoment TensorAccount::now(When when) const { return {when, alive_.now(), reserved_now()}; }

TensorMoment TensorAccount::peak() const { return {peak_, alive_.at_peak(), reserved_at_peak_}; }

}  // namespace cudump::memory
