#include "analysis/stats/statistics.h"

#include <algorithm>

#include "analysis/calls/call_filter.h"
#include "base/sorting.h"

namespace cudump {
namespace {

constexpr int significant_bits = 6;
constexpr size_t buckets_per_power = size_t{1} << (significant_bits - 1);

size_t bucket_of(uint64_t value) {
  const int dropped = std::max(0, static_cast<int>(std::bit_width(value)) - significant_bits);
  return dropped * buckets_per_power + (value >> dropped);
}

uint64_t middle_of(size_t bucket) {
  const size_t dropped = std::max<size_t>(bucket / buckets_per_power, 1) - 1;
  const uint64_t start = (bucket - dropped * buckets_per_power) << dropped;
  return start + (uint64_t{1} << dropped >> 1);
}

// Nearly every call comes through the runtime, so to name that would say nothing.
std::string_view caller_of(const Stack* stack) {
  std::string_view name = "(no stack)";
  if (!stack) return name;
  for (const Frame& frame : stack->frames) {
    name = frame.object ? frame.object->name() : "(generated code)";
    // Python's wheels put a hash in the names of the libraries that they bundle.
    const std::string_view stem = name.substr(0, name.find_first_of(".-"));
    if (stem == name || (stem != "libcuda" && stem != "libcudart")) break;
  }
  return name;
}

}  // namespace

[[gnu::noinline]] void LogHistogram::make_room_for(size_t bucket) {
  if (buckets_.empty()) first_bucket_ = bucket;
  if (bucket < first_bucket_) {
    buckets_.insert(buckets_.begin(), first_bucket_ - bucket, 0);
    first_bucket_ = bucket;
  }
  if (bucket - first_bucket_ >= buckets_.size()) buckets_.resize(bucket - first_bucket_ + 1);
}

void LogHistogram::add(uint64_t value, uint64_t count) {
  const size_t bucket = bucket_of(value);
  if (bucket - first_bucket_ >= buckets_.size()) make_room_for(bucket);
  buckets_[bucket - first_bucket_] += count;
  count_ += count;
  least_ = std::min(least_, value);
  most_ = std::max(most_, value);
}

std::optional<uint64_t> LogHistogram::percentile(unsigned percent) const {
  const uint64_t rank = (count_ * percent + 99) / 100;
  uint64_t seen = 0;
  for (size_t index = 0; index < buckets_.size(); ++index) {
    seen += buckets_[index];
    if (seen >= rank) return std::clamp(middle_of(first_bucket_ + index), least_, most_);
  }
  return std::nullopt;
}

CallStatistics::Row& CallStatistics::row_named(const std::string& name) {
  const auto [entry, is_new] = rows_.try_emplace(name);
  if (is_new) entry->second.name = name;
  return entry->second;
}

bool CallStatistics::needs_values(const Call& call) {
  return call.failed() || (goes_by_values() && !known_rows_.find(call.body));
}

CallStatistics::Row* CallStatistics::row_of(const Call& call) {
  const auto key = [&] {
    if (by_ == By::function) return key_of(*call.function);
    if (by_ == By::thread || by_ == By::rank) return mix(reinterpret_cast<uintptr_t>(call.process), call.tid);
    return call.body;
  };
  return known_rows_.get(key(), [&] { return look_up_row(call); });
}

[[gnu::noinline]] CallStatistics::Row* CallStatistics::look_up_row(const Call& call) {
  if (by_ == By::function) return &row_named(call.function->name);
  if (by_ == By::thread) return &row_named(fmt::format("pid {} tid {}", call.process->label(), call.tid));
  if (by_ == By::rank) return &row_named(call.process->rank ? std::to_string(*call.process->rank) : "(no rank)");
  if (by_ == By::caller) return &row_named(std::string(caller_of(stacks_.of(call))));
  const std::optional<const Kernel*> kernel = launched_kernel(call, effects_);
  return kernel ? &row_named(*kernel ? (*kernel)->signature : "(unknown kernel)") : nullptr;
}

[[gnu::flatten]] void CallStatistics::add(const Call& call) {
  Row* row = row_of(call);
  if (!row) return;
  ++row->calls;
  if (call.failed() && is_error(call, effects_)) ++row->errors;
  if (call.finished()) row->add_time(call.duration());
}

[[gnu::flatten]] void CallStatistics::add_repeats(const Call& call, CallSource& source) {
  const uint64_t thread = by_ == By::thread ? call.tid : 0;
  if (!tallies_.find(call.body + thread)) {
    Tally& tally = tallies_.place(call.body + thread);
    tally.settle();
    tally = {row_of(call), call.process};
  }
  source.pass_repeats([&](Repeat repeat) {
    Tally* const tally = tallies_.find(repeat.body + thread);
    if (!tally) return false;
    if (tally->ticks != repeat.ticks) {
      tally->settle();
      tally->ticks = repeat.ticks;
    }
    ++tally->count;
    return true;
  });
}

[[gnu::noinline]] void CallStatistics::Tally::settle() {
  if (row && count != 0) {
    row->calls += count;
    row->add_time(process->length_of(ticks), count);
  }
  count = 0;
}

void CallStatistics::settle_repeats() {
  tallies_.for_each([](Tally& tally) { tally.settle(); });
}

void CallStatistics::Row::add_time(int64_t nanoseconds, uint64_t count) {
  const auto time = static_cast<uint64_t>(std::max<int64_t>(nanoseconds, 0));
  total_ns = capped_sum(total_ns, capped_product(time, count));
  times.add(time, count);
}

std::vector<const CallStatistics::Row*> CallStatistics::rows() const {
  std::vector<const Row*> rows;
  rows.reserve(rows_.size());
  for (const auto& [name, row] : rows_) rows.push_back(&row);
  sort_stably(rows, std::greater(), &Row::total_ns);
  return rows;
}

}  // namespace cudump
