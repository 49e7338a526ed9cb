#include "analysis/model/address_space.h"

#include <absl/container/btree_map.h>

namespace cudump {
namespace {

constexpr size_t spans_of_a_pool = 256;

}  // namespace

AddressSpace::Span AddressSpace::Span::of(const ResolvedEffect& allocates, ObjectId object) {
  const uint64_t size = capped_product(allocates.number(Operand::size, 1), allocates.number(Operand::rows, 1));
  return {size, object, allocates.allocators.first(), allocates.has(Operand::size)};
}

struct AddressSpace::Spans : absl::btree_map<uint64_t, Span> {};

AddressSpace::AddressSpace() : spans_(std::make_unique<Spans>()) {}
AddressSpace::AddressSpace(AddressSpace&&) noexcept = default;
AddressSpace& AddressSpace::operator=(AddressSpace&&) noexcept = default;
AddressSpace::~AddressSpace() = default;

[[gnu::noinline]] AddressSpace::Found AddressSpace::search(uint64_t address, Stretch& recent) const {
  if (!starts_.empty() && address != 0)
    if (const Start& start = starts_[address_slot(address)]; start.address == address) return {&start.span, 0};
  const auto after = spans_->upper_bound(address);
  if (after == spans_->begin()) return {};
  const auto& [start, span] = *std::prev(after);
  recent = {start, after == spans_->end() ? UINT64_MAX : after->first - 1, edition_, &span};
  return {&span, address - start};
}

void AddressSpace::forget_start(uint64_t address) {
  if (!starts_.empty() && starts_[address_slot(address)].address == address) starts_[address_slot(address)] = {};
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
    if (earlier.size > address - start) forget_start(start);
    earlier.size = std::min(earlier.size, address - start);
  }
  const uint64_t end = address + std::max<uint64_t>(span.size, 1);
  displaced_.clear();
  auto behind = first;
  while (behind != spans_->end() && behind->first < end) {
    forget_start(behind->first);
    displaced_.push_back(behind->second.object);
    ++behind;
  }
  if (spans_->size() >= spans_of_a_pool) starts_.resize(address_slots);
  if (!starts_.empty()) starts_[address_slot(address)] = {address, span};
  // A pool hands out the same places again and again, and then the stretches stay as they are.
  if (first != behind && first->first == address && std::next(first) == behind && behind != spans_->end()) {
    first->second = span;
    return;
  }
  spans_->insert(spans_->erase(first, behind), {address, span});
  note_change();
}

void AddressSpace::vacate(uint64_t address) {
  forget_start(address);
  spans_->erase(address);
  note_change();
}

}  // namespace cudump
