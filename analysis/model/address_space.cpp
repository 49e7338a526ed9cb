#include "analysis/model/address_space.h"

#include <absl/container/btree_map.h>

#include "base/text.h"

namespace cudump {

Allocators Allocators::of(const ResolvedEffect& effect) {
  static const std::vector<std::string_view> names = split(allocator_kinds, ' ');
  Allocators found;
  for (size_t index = 0; index < names.size(); ++index)
    if (effect.has_kind(names[index])) found.bits |= 1U << index;
  return found;
}

AddressSpace::Span AddressSpace::Span::of(const ResolvedEffect& allocates, ObjectId object) {
  const uint64_t size = capped_product(allocates.number(Operand::size, 1), allocates.number(Operand::rows, 1));
  return {size, object, Allocators::of(allocates).first(), allocates.has(Operand::size)};
}

struct AddressSpace::Spans : absl::btree_map<uint64_t, Span> {};

AddressSpace::AddressSpace() : spans_(std::make_unique<Spans>()) {}
AddressSpace::AddressSpace(AddressSpace&&) noexcept = default;
AddressSpace& AddressSpace::operator=(AddressSpace&&) noexcept = default;
AddressSpace::~AddressSpace() = default;

[[gnu::noinline]] AddressSpace::Stretch AddressSpace::stretch_of(uint64_t address) const {
  const auto after = spans_->upper_bound(address);
  if (after == spans_->begin()) return {};
  const auto& [start, span] = *std::prev(after);
  return {start, after == spans_->end() ? UINT64_MAX : after->first - 1, edition_, &span};
}

void AddressSpace::note_change() {
  ++edition_;
  first_start_ = spans_->empty() ? UINT64_MAX : spans_->begin()->first;
  last_start_ = spans_->empty() ? 0 : spans_->rbegin()->first;
  extent_ = spans_->empty() ? 0 : last_start_ + spans_->rbegin()->second.size - first_start_;
}

void AddressSpace::occupy(uint64_t address, Span span) {
  span.size = std::min(span.size, UINT64_MAX - address);
  const auto first = spans_->lower_bound(address);
  if (first != spans_->begin()) {
    auto& [start, earlier] = *std::prev(first);
    earlier.size = std::min(earlier.size, address - start);
  }
  spans_->erase(first, spans_->lower_bound(address + std::max<uint64_t>(span.size, 1)));
  (*spans_)[address] = span;
  note_change();
}

void AddressSpace::vacate(uint64_t address) {
  spans_->erase(address);
  note_change();
}

}  // namespace cudump
