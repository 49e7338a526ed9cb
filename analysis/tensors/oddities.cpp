#include "analysis/tensors/oddities.h"

#include <algorithm>
#include <numeric>

#include "analysis/model/address_space.h"
#include "trace/data/capture.h"

namespace cudump::model {
namespace {

using Oddity = ScanSums::Oddity;
constexpr std::array the_worst_last{ScanSums::negative_infinity, ScanSums::infinity, ScanSums::nan};

uint64_t count_all(const ScanSums& sums, const ElementType& type) {
  uint64_t total = 0;
  for (const Oddity oddity : the_worst_last) total += type.count(sums, oddity);
  return total;
}

// One word in 10,000 of random bits looks like one.
bool is_full_of_nans(const Scan& scan, const ElementType& type) {
  constexpr uint64_t fewest = 8, bytes_for_each = 2000;
  return type.count(scan.sums, ScanSums::nan) >= fewest + scan.size / bytes_for_each;
}

// As the states of random generators do.
bool looks_random(const Scan& scan, const ElementType& type) {
  const auto has_some = [&](Oddity oddity) { return type.count(scan.sums, oddity) != 0; };
  return type.name.empty() && std::ranges::all_of(the_worst_last, has_some) && !is_full_of_nans(scan, type);
}

bool holds_number(std::string_view bytes, Oddity oddity) {
  using Patterns = std::array<std::array<uint32_t, 4>, ScanSums::oddities>;
  // The upper halves of doubles are among them.
  constexpr Patterns words{{{0x7fc00000, 0xffc00000, 0x7fffffff, 0x7ff80000},
                            {0x7f800000, 0x7ff00000, 0x7f800000, 0x7ff00000},
                            {0xff800000, 0xfff00000, 0xff800000, 0xfff00000}}};
  constexpr Patterns halves{
      {{0x7fc0, 0x7e00, 0x7fff, 0x7fff}, {0x7f80, 0x7c00, 0x7f80, 0x7c00}, {0xff80, 0xfc00, 0xff80, 0xfc00}}};
  // The stale bytes of a large struct hold any 16 bits by chance. To take a kernel for a mask's does little harm.
  constexpr size_t largest_functor = 64;
  const bool has_halves = bytes.size() <= largest_functor || oddity == ScanSums::negative_infinity;
  for (size_t at = 0; at + sizeof(uint16_t) <= bytes.size(); at += sizeof(uint16_t)) {
    const size_t start = at - at % sizeof(uint64_t);
    const uint64_t around = load_number(&bytes[start], std::min(sizeof(uint64_t), bytes.size() - start));
    const bool has_word =
        at % sizeof(uint32_t) == 0 && at + sizeof(uint32_t) <= bytes.size() && !looks_like_host_address(around);
    if (has_word && std::ranges::count(words[oddity], load<uint32_t>(&bytes[at])) != 0) return true;
    if (has_halves && !may_be_address(around) && std::ranges::count(halves[oddity], load<uint16_t>(&bytes[at])) != 0)
      return true;
  }
  return false;
}

bool holds_number(const Value& value, Oddity oddity) {
  if (value.kind == Kind::float32) return holds_number(parameter_bytes(value, sizeof(float)), oddity);
  if (value.kind == Kind::float64 || value.kind == Kind::word)
    return holds_number(parameter_bytes(value, sizeof(double)), oddity);
  if (value.kind == Kind::opaque) return holds_number(value.body, oddity);
  bool holds = false;
  for_each_field(value, [&](uint8_t, const Value& field) { holds |= holds_number(field, oddity); });
  for_each_child(value, [&](const Value& child) { holds |= holds_number(child, oddity); });
  return holds;
}

bool has_in_arguments(const Call& call, Oddity oddity) {
  return std::ranges::any_of(call.arguments, [&](const Value& argument) { return holds_number(argument, oddity); });
}

}  // namespace

void Oddities::find_gains(Reached& reached) {
  const auto &now = reached.scan.sums, &before = reached.before;
  // The lower halves of floats look like oddities by chance, but in a large tensor there are then many.
  constexpr uint64_t most_faint = 8;
  const auto& in_halves = now.counts[ScanSums::of_half];
  const bool has_few =
      reached.scan.has(Scan::is_copied) || std::reduce(in_halves.begin(), in_halves.end(), uint64_t{0}) <= most_faint;
  const bool is_newly_written = reached.scan.has(Scan::is_new) && now.hash != before.hash;
  for (const Oddity oddity : the_worst_last) {
    const uint64_t count = reached.type.count(now, oddity);
    if (count > reached.type.count(before, oddity)) reached.gained = oddity;
    if (oddity == ScanSums::negative_infinity) continue;
    const bool has_more_halves =
        reached.type.may_have_16_bits && has_few && in_halves[oddity] > before.counts[ScanSums::of_half][oddity];
    const bool outgrows_slack = count > most_slack_in(reached.scan.size) / sizeof(float);
    if (has_more_halves || (reached.scan.has(Scan::is_new) && count != 0)) reached.gained_faintly = oddity;
    reached.may_be_source |= has_more_halves || (is_newly_written && outgrows_slack);
  }
}

std::vector<Oddities::Reached> Oddities::compare(const std::vector<Scan>& scans) {
  std::vector<Reached> all;
  for (const Scan& scan : scans) {
    Seen& seen = seen_[scan.address];
    if (scan.has(Scan::is_new) && (scan.has(Scan::is_baseline) || scan.has(Scan::is_exact))) seen = {};
    const ScanSums before = std::exchange(seen.sums, scan.sums);
    // Behind a copy into a new tensor come the stale bytes beyond it.
    for (const Oddity oddity : the_worst_last)
      if (scan.has(Scan::is_baseline))
        seen.stale[oddity] = seen.type.count(scan.sums, oddity) - seen.type.count(before, oddity);
    if (scan.has(Scan::is_baseline)) continue;
    const bool has_changed = scan.sums.hash != before.hash;
    if (scan.has(Scan::is_new)) seen.faint_source.reset();
    const auto is_only_stale = [&](Oddity oddity) { return seen.type.count(scan.sums, oddity) <= seen.stale[oddity]; };
    if (seen.source && has_changed && std::ranges::all_of(the_worst_last, is_only_stale)) {
      if (seen.source->matters()) seen.faint_source = seen.source;
      seen.source.reset();
    }
    const bool holds_none = scan.sums.counts == ScanSums{}.counts;
    if (holds_none) seen.faint_source.reset();
    const bool may_be_written = has_changed || scan.has(Scan::is_new);
    if (holds_none || (!may_be_written && !seen.source && !seen.faint_source)) continue;
    const Kernel* const kernel = work_.kernel;
    const ElementType type =
        kernel ? ElementType::of(*kernel, pointers_.signature_of(*kernel), scan.parameter) : ElementType{};
    Reached& reached = all.emplace_back(Reached{scan, seen, type, before});
    if (!looks_random(scan, type)) find_gains(reached);
  }
  return all;
}

bool Oddities::is_used(const Scan& scan) {
  return !work_.kernel || pointers_.is_used(work_.kernel, {.parameter = scan.parameter, .offset = scan.offset});
}

// The latest. Chance must not pass one on, or each would lead back to the first step.
Oddities::Source Oddities::faint_source_among(const Call& call, const std::vector<Reached>& all) {
  const auto gains_own = [&](const Reached& one) { return one.gained && !has_in_arguments(call, *one.gained); };
  const bool gains_clearly = std::ranges::any_of(all, gains_own);
  const bool rewrites = std::ranges::any_of(all, &Reached::is_rewritten);
  Source latest;
  for (const Reached& reached : all) {
    const Source& source = reached.seen.faint_source;
    if (!source || (latest && latest->seq > source->seq)) continue;
    const bool is_real = source->is_sure && source->matters();
    // A backward pass overflows by itself, and reads what the forward pass has saved.
    const bool may_be_cause = source->thread == call.thread && is_used(reached.scan);
    const bool is_harmless = source->is_given || is_expected(*source);
    if (is_real || (gains_clearly && may_be_cause) || ((gains_clearly || rewrites) && is_harmless)) latest = source;
  }
  return latest;
}

// Of the sources among a call's tensors: one that is no mask, that the kernel surely uses, and the earliest.
Oddities::Source Oddities::inherited_by(const std::vector<Reached>& all) {
  Source best;
  std::tuple<bool, bool, bool, uint64_t> best_rank;
  for (const Reached& reached : all) {
    const Source& source = reached.seen.source;
    if (!source) continue;
    const std::tuple rank(source->is_mask(), !is_used(reached.scan), !source->is_sure, source->seq);
    if (best && best_rank < rank) continue;
    best = source;
    best_rank = rank;
  }
  return best;
}

Oddities::Source Oddities::make_source(const Call& call, const Reached& reached, Oddity oddity, bool had_masks) const {
  const bool is_copy = reached.scan.has(Scan::is_copied);
  const bool is_given = is_copy || has_in_arguments(call, oddity);
  auto source = std::make_shared<OdditySource>(
      OdditySource{call.seq, call.thread, work_.kernel, is_copy, oddity, reached.type.name, is_given, had_masks});
  if (const Tensor* const tensor = tensors_.alive_at(reached.scan.address)) {
    source->tensor_size = tensor->size;
    source->tensor_stack = tensor->born_stack;
  }
  return source;
}

void Oddities::gain(const Call& call, const Reached& reached, const Source& inherited) {
  Seen& seen = reached.seen;
  const Oddity oddity = reached.gained.value_or(reached.gained_faintly.value_or(ScanSums::nan));
  const bool has_masks = inherited && inherited->is_mask();
  const bool is_inherited = inherited && !(has_masks && oddity == ScanSums::nan);
  if (!reached.gained && !is_inherited && !reached.may_be_source) return;
  const Source source = is_inherited ? inherited : make_source(call, reached, oddity, has_masks);
  if (!reached.gained) {
    seen.faint_source = source;
    return;
  }
  for (const Oddity each : the_worst_last)
    if (!seen.source) seen.stale[each] = reached.type.count(reached.before, each);
  seen.source = source;
  seen.type = reached.type;
  const bool changes_sign = !source->is_given && oddity == ScanSums::infinity;
  source->has_spread |= is_inherited && (oddity == ScanSums::nan || changes_sign);
}

void Oddities::weigh(const Reached& reached, bool is_fetched) {
  OdditySource& source = *reached.seen.source;
  source.is_sure |= reached.type.is_sure && count_all(reached.scan.sums, reached.type) != 0;
  source.is_sure |= reached.gained == ScanSums::nan && !source.is_copy && is_full_of_nans(reached.scan, reached.type);
  // A lone number that the host fetches is a loss or a norm.
  source.is_sure |= is_fetched && (!source.type.empty() || work_.copied_bytes <= sizeof(double));
  source.has_spread |= is_fetched && (!source.is_given || (source.oddity == ScanSums::nan && !source.is_copy));
  if (!source.matters() || is_expected(source)) return;
  Source& first = candidates_[{source.kernel, source.thread, source.is_sure}];
  if (!first || source.seq < first->seq) first = reached.seen.source;
}

// Mixed precision lets gradients overflow, looks for that, and skips the step. Another thread computes them.
bool Oddities::is_expected(const OdditySource& source) const {
  const bool follows_overflow = source.seq >= overflowed_.first && source.seq < overflowed_.second;
  const bool may_be_overflow = source.oddity != ScanSums::nan || source.type == "half" || source.type.empty();
  return source.seq < checked_at_ && source.thread != checking_thread_ && (may_be_overflow || follows_overflow);
}

void Oddities::note_check(const Call& call) {
  checked_at_ = call.seq;
  checking_thread_ = call.thread;
  uint64_t first = call.seq;
  for (const auto& [key, source] : candidates_)
    if (is_expected(*source)) first = std::min(first, source->seq);
  if (first != call.seq) overflowed_ = {first, call.seq};
  std::erase_if(candidates_, [&](const auto& candidate) { return is_expected(*candidate.second); });
}

void Oddities::follow(const Call& call, Work work) {
  work_ = work;
  const std::vector<Scan> scans = scans_.take(call);
  if (work.kernel && pointers_.signature_of(*work.kernel).looks_for_overflow()) note_check(call);
  const std::vector<Reached> all = compare(scans);
  const auto gains = [](const Reached& one) { return one.gained || one.gained_faintly; };
  const bool has_gains = std::ranges::any_of(all, gains);
  Source inherited = has_gains ? inherited_by(all) : nullptr;
  if (has_gains && !inherited) inherited = faint_source_among(call, all);
  const bool is_copy_to_host = std::ranges::all_of(scans, [](const Scan& scan) { return scan.has(Scan::is_source); });
  for (const Reached& reached : all) {
    if (gains(reached)) gain(call, reached, inherited);
    if (reached.seen.source) weigh(reached, is_copy_to_host);
  }
}

const OdditySource* Oddities::first() const {
  const auto rank_of = [](const auto& candidate) {
    return std::pair(!candidate.second->is_sure, candidate.second->seq);
  };
  const auto best = std::ranges::min_element(candidates_, {}, rank_of);
  return best == candidates_.end() ? nullptr : best->second.get();
}

}  // namespace cudump::model
