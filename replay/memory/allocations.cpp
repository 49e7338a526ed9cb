#include "replay/memory/allocations.h"

#include "trace/data/capture.h"

namespace cudump::replay {

void SpanSet::add(Span span) {
  if (span.size() == 0) return;
  auto next = ends_.upper_bound(span.begin);
  if (next != ends_.begin() && std::prev(next)->second >= span.begin) --next;
  while (next != ends_.end() && next->first <= span.end) {
    span = {std::min(span.begin, next->first), std::max(span.end, next->second)};
    next = ends_.erase(next);
  }
  ends_[span.begin] = span.end;
}

std::vector<Span> SpanSet::spans() const {
  std::vector<Span> all;
  all.reserve(ends_.size());
  for (const auto& [begin, end] : ends_) all.push_back({begin, end});
  return all;
}

const Allocation* Allocations::find(const Layer& layer, uint64_t address) {
  const auto next = layer.upper_bound(address);
  return next != layer.begin() && std::prev(next)->second.span.holds(address) ? &std::prev(next)->second : nullptr;
}

std::vector<Allocation> Allocations::erase(Layer& layer, Span span) {
  std::vector<Allocation> erased;
  for (auto next = layer.lower_bound(span.begin); next != layer.end() && next->first < span.end;) {
    erased.push_back(next->second);
    if (next->second.kind != Allocation::Kind::mapped) moved_.erase(next->second.actual);
    next = layer.erase(next);
  }
  return erased;
}

void Allocations::add(const Allocation& allocation) {
  using Kind = Allocation::Kind;
  const Span& span = allocation.span;
  const size_t own = allocation.kind == Kind::variable   ? variables
                     : allocation.kind == Kind::reserved ? reservations
                                                         : ordinary;
  for (size_t layer = 0; layer <= own; ++layer) {
    const Allocation* const first = find(layers_[layer], span.begin);
    erase(layers_[layer], {first ? first->span.begin : span.begin, span.end});
  }
  layers_[own][span.begin] = allocation;
  if (allocation.actual != span.begin && allocation.kind != Kind::mapped)
    moved_[allocation.actual] = {{allocation.actual, allocation.actual_of(span.end)}, allocation.kind, span.begin};
}

std::vector<Allocation> Allocations::remove(Span span, bool of_reservations) {
  return erase(layers_[of_reservations ? reservations : ordinary], {span.begin, std::max(span.end, span.begin + 1)});
}

const Allocation* Allocations::at(uint64_t address) const {
  for (const Layer& layer : layers_)
    if (const Allocation* found = find(layer, address)) return found;
  return nullptr;
}

const Allocation* Allocations::pointee_of(uint64_t word) const {
  for (const uint64_t inside : {word, word - 1})
    for (const size_t layer : {variables, ordinary})
      if (const Allocation* found = find(layers_[layer], inside)) return found;
  return nullptr;
}

bool Allocations::any_in(Span span) const {
  const Layer& layer = layers_[ordinary];
  return find(layer, span.begin) || layer.lower_bound(span.begin) != layer.lower_bound(span.end);
}

std::vector<Allocation> Allocations::reached_from(uint64_t word, uint64_t most) const {
  const Allocation* const pointee = pointee_of(word);
  if (!pointee) return {};
  if (pointee->kind == Allocation::Kind::variable) return {*pointee};
  // A tensor may span several mappings.
  const Allocation* const reservation = reservation_at(word);
  Span window = reservation ? reservation->span : pointee->span;
  if (window.size() > most) {
    constexpr uint64_t grain = 1 << 20;
    window = {std::max(window.begin, word / grain * grain), std::min(window.end, word / grain * grain + most)};
  }
  const Layer& layer = layers_[ordinary];
  const Allocation* const first = find(layer, window.begin);
  std::vector<Allocation> reached;
  for (auto next = layer.lower_bound(first ? first->span.begin : window.begin); next != layer.lower_bound(window.end);
       ++next) {
    Allocation part = next->second;
    const Span cut{std::max(part.span.begin, window.begin), std::min(part.span.end, window.end)};
    part.actual = part.actual_of(cut.begin);
    part.span = cut;
    reached.push_back(part);
  }
  return reached;
}

std::vector<Allocation> Allocations::all_variables() const {
  std::vector<Allocation> all;
  for (const auto& [address, variable] : layers_[variables]) all.push_back(variable);
  return all;
}

bool Allocations::relocate_word(char* at, uint64_t word) const {
  const Allocation* const pointee = pointee_of(word);
  const uint64_t actual = pointee ? pointee->actual_of(word) : word;
  if (actual != word) std::memcpy(at, &actual, sizeof actual);
  return actual != word;
}

size_t Allocations::relocate_memory(std::string& bytes) const {
  size_t count = 0;
  if (moved_.empty()) return count;
  for_each_possible_pointer(bytes, [&](size_t offset, uint64_t word) { count += relocate_word(&bytes[offset], word); });
  return count;
}

size_t Allocations::relocate_parameter(std::string& bytes) const {
  size_t count = 0;
  if (moved_.empty()) return count;
  for_each_possible_pointer_in_parameter(
      std::string(bytes), [&](size_t offset, uint64_t word) { count += relocate_word(&bytes[offset], word); });
  return count;
}

void Allocations::relocate_back(std::string& bytes) const {
  if (moved_.empty()) return;
  for_each_possible_pointer(bytes, [&](size_t offset, uint64_t word) {
    const Allocation* pointee = find(moved_, word);
    if (!pointee) pointee = find(moved_, word - 1);
    const uint64_t recorded = pointee ? pointee->actual_of(word) : word;
    std::memcpy(&bytes[offset], &recorded, sizeof recorded);
  });
}

}  // namespace cudump::replay
