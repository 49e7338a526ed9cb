#include "analysis/tensors/oddities.h"

#include <algorithm>

#include "trace/calls/capture.h"

namespace cudump::model {
namespace {

using Oddity = ScanSums::Oddity;
constexpr std::array the_worst_last{ScanSums::negative_infinity, ScanSums::infinity, ScanSums::nan};

bool holds_any(const ScanSums& sums, const ElementType& type) {
  return std::ranges::any_of(the_worst_last, [&](Oddity oddity) { return type.count(sums, oddity) != 0; });
}

// One word in 10,000 of random bits looks like one.
bool is_full_of_nans(const Scan& scan, const ElementType& type) {
  constexpr uint64_t fewest = 8, bytes_for_each = 2000;
  return type.count(scan.sums, ScanSums::nan) >= fewest + scan.size / bytes_for_each;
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
    const bool has_word = at % sizeof(uint32_t) == 0 && at + sizeof(uint32_t) <= bytes.size();
    if (has_word && std::ranges::count(words[oddity], load<uint32_t>(&bytes[at])) != 0) return true;
    if (has_halves && std::ranges::count(halves[oddity], load<uint16_t>(&bytes[at])) != 0) return true;
  }
  return false;
}

bool holds_number(const Value& value, Oddity oddity) {
  if (value.kind == Kind::float32) return holds_number(parameter_bytes(value, sizeof(float)), oddity);
  if (value.kind == Kind::float64 || value.kind == Kind::word)
    return !may_be_address(value.bits) && holds_number(parameter_bytes(value, sizeof(double)), oddity);
  if (value.kind == Kind::opaque) return holds_number(value.body, oddity);
  bool holds = false;
  for_each_field(value, [&](uint8_t, const Value& field) { holds |= holds_number(field, oddity); });
  for_each_child(value, [&](const Value& child) { holds |= holds_number(child, oddity); });
  return holds;
}

}  // namespace

std::vector<Oddities::Reached> Oddities::compare(const std::vector<Scan>& scans) {
  std::vector<Reached> all;
  for (const Scan& scan : scans) {
    Seen& seen = seen_[scan.address];
    if (scan.has(Scan::is_new) && (scan.has(Scan::is_baseline) || scan.has(Scan::is_exact))) seen = {};
    const ScanSums before = std::exchange(seen.sums, scan.sums);
    if (scan.has(Scan::is_baseline)) continue;
    if (seen.source && !holds_any(scan.sums, seen.type)) seen.source.reset();
    if (scan.sums.counts == before.counts && !seen.source) continue;
    const Kernel* const kernel = work_.kernel;
    const ElementType type =
        kernel ? ElementType::of(*kernel, pointers_.signature_of(*kernel), scan.parameter) : ElementType{};
    Reached reached{scan, seen, type};
    for (const Oddity oddity : the_worst_last)
      if (type.count(scan.sums, oddity) > type.count(before, oddity)) reached.gained = oddity;
    if (reached.gained || seen.source) all.push_back(reached);
  }
  return all;
}

// Of the sources among a call's tensors: one that is no mask, that the kernel surely uses, and the earliest.
Oddities::Source Oddities::inherited_by(const std::vector<Reached>& all) {
  Source best;
  std::tuple<bool, bool, bool, uint64_t> best_rank;
  for (const Reached& reached : all) {
    const Source& source = reached.seen.source;
    if (!source) continue;
    const Pointer pointer{.parameter = reached.scan.parameter, .offset = reached.scan.offset};
    const bool may_be_stale = work_.kernel && !pointers_.is_used(work_.kernel, pointer);
    const std::tuple rank(source->is_mask(), may_be_stale, !source->is_sure, source->seq);
    if (best && best_rank < rank) continue;
    best = source;
    best_rank = rank;
  }
  return best;
}

Oddities::Source Oddities::make_source(const Call& call, const Reached& reached, bool had_masks) const {
  const Oddity oddity = reached.gained.value_or(ScanSums::nan);
  const bool is_copy = reached.scan.has(Scan::is_copied);
  const auto holds_it = [&](const Value& argument) { return holds_number(argument, oddity); };
  const bool is_given = is_copy || std::ranges::any_of(call.arguments, holds_it);
  auto source = std::make_shared<OdditySource>(
      OdditySource{call.seq, call.thread, work_.kernel, is_copy, oddity, reached.type.name, is_given, had_masks});
  if (const Tensor* const tensor = tensors_.alive_at(reached.scan.address)) {
    source->tensor_size = tensor->size;
    source->tensor_stack = tensor->born_stack;
  }
  return source;
}

void Oddities::weigh(const Reached& reached, bool is_fetched) {
  OdditySource& source = *reached.seen.source;
  source.is_sure |= reached.type.is_sure && holds_any(reached.scan.sums, reached.type);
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
  const bool may_be_overflow = source.oddity != ScanSums::nan || source.type == "half" || source.type.empty();
  return source.seq < checked_at_ && source.thread != checking_thread_ && may_be_overflow;
}

void Oddities::follow(const Call& call, Work work) {
  work_ = work;
  const std::vector<Scan> scans = scans_.take(call);
  if (work.kernel && pointers_.signature_of(*work.kernel).looks_for_overflow()) {
    checked_at_ = call.seq;
    checking_thread_ = call.thread;
    std::erase_if(candidates_, [&](const auto& candidate) { return is_expected(*candidate.second); });
  }
  const std::vector<Reached> all = compare(scans);
  const bool gains = std::ranges::any_of(all, [](const Reached& one) { return one.gained.has_value(); });
  const bool is_copy_to_host = std::ranges::all_of(scans, [](const Scan& scan) { return scan.has(Scan::is_source); });
  const Source inherited = gains ? inherited_by(all) : nullptr;
  for (const Reached& reached : all) {
    if (reached.gained) {
      const bool is_nan = reached.gained == ScanSums::nan;
      const bool has_masks = inherited && inherited->is_mask();
      const bool is_inherited = inherited && !(has_masks && is_nan);
      reached.seen.source = is_inherited ? inherited : make_source(call, reached, has_masks);
      reached.seen.type = reached.type;
      const bool changes_sign = is_inherited && !inherited->is_given && reached.gained == ScanSums::infinity;
      if (is_inherited) inherited->has_spread |= is_nan || changes_sign;
    }
    weigh(reached, is_copy_to_host);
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
