#include "analysis/model/memory.h"

#include <algorithm>

namespace cudump::model {
namespace {

constexpr Allocators of_context{Allocator::plain,  Allocator::pitched,    Allocator::managed,
                                Allocator::pinned, Allocator::registered, Allocator::ipc};
constexpr Allocators on_device{Allocator::plain,          Allocator::pitched, Allocator::managed,
                               Allocator::stream_ordered, Allocator::pool,    Allocator::graph};
constexpr Allocators of_pool{Allocator::stream_ordered, Allocator::pool};

Home home_of(Allocator allocator, const Handle* pool) {
  if (allocator == Allocator::pinned || allocator == Allocator::registered) return Home::host;
  if (allocator == Allocator::managed) return Home::managed;
  return pool ? pool->home : Home::device;
}

}  // namespace

const Array* Memory::array(ObjectId id) const {
  const auto found = arrays_.find(id);
  return found == arrays_.end() ? nullptr : &found->second;
}

Target Memory::target_of(uint64_t address) const {
  const auto [id, offset] = objects_.memory(address);
  return id == 0 ? Target{} : Target{find(id), address - offset};
}

Target Memory::target_of(const Range& range) const {
  if (range.side == Range::Side::array) return {};
  Target target = target_of(range.base);
  if (!target.allocation && range.begin() != range.base) target = target_of(range.begin());
  if (!target.allocation && any_size_unknown_ && range.side == Range::Side::device) {
    const auto [id, offset] = objects_.memory_before(range.base);
    if (const Allocation* open_ended = find(id); open_ended && !open_ended->size_known)
      return {open_ended, range.base - offset};
  }
  const Allocation* allocation = target.allocation;
  if (!allocation || range.side == Range::Side::device) return target;
  const bool is_open_to_host = allocation->home != Home::device || allocation->allocator == Allocator::reserved;
  if (range.side == Range::Side::host && !is_open_to_host) return {};
  if (!allocation->is_on_host()) return target;
  if (range.begin() >= target.origin + allocation->size) return {};
  const bool has_outgrown = range.end() > target.origin + allocation->size;
  return allocation->ended() && (allocation->allocator == Allocator::registered || has_outgrown) ? Target{} : target;
}

Allocation* Memory::allocate(const ResolvedEffect& effect, const Call& call, int device) {
  const uint64_t address = effect.number(Operand::address);
  if (address == 0) return nullptr;
  const ObjectId known = objects_.last();
  const Target before = target_of(address);
  objects_.apply(effect, *call.process->schema);
  const bool starts_here = before.allocation && before.allocation->address == address;
  if (objects_.last() == known) {
    // It was reported before, perhaps without its size.
    Allocation* old = starts_here ? find(before.allocation->id) : nullptr;
    if (old && old->allocator == Allocator::ipc) ++old->references;
    if (old && !old->size_known && effect.has(Operand::size)) {
      old->size = effect.number(Operand::size);
      old->size_known = true;
      objects_.place(old->id, address, old->size);
    }
    return nullptr;
  }
  // A graph brings its allocations back each time that it runs.
  if (starts_here && before.allocation->ended() && before.allocation->allocator != Allocator::graph)
    allocations_.erase(ObjectId{before.allocation->id});
  // No address leads to these any more, and a pool leaves some at every step.
  for (const ObjectId id : objects_.displaced())
    if (const Allocation* old = find(id); old && old->ended() && of_pool.has(old->allocator)) allocations_.erase(id);

  Allocation& allocation = allocations_[objects_.last()];
  allocation.id = objects_.last();
  allocation.allocator = effect.allocators.first();
  allocation.address = address;
  allocation.size_known = effect.has(Operand::size);
  any_size_unknown_ |= !allocation.size_known;
  allocation.size = Range{.width = effect.number(Operand::size, 1), .rows = effect.number(Operand::rows, 1)}.bytes();
  allocation.size = std::min(allocation.size, UINT64_MAX - address);
  allocation.maker = call.function;
  allocation.made_by = call.seq;
  allocation.made_at = call.end_ticks;
  const ObjectId owner = objects_.known_handle(effect[Operand::owner]);
  const int owners_device = handles_.device_of(owner);
  allocation.device =
      static_cast<int>(effect.number(Operand::device, owners_device == unknown_device ? device : owners_device));
  // A pool that is destroyed lasts until its allocations are freed.
  if (allocation.allocator != Allocator::pool) allocation.owner = owner;
  const Handle* pool = handles_.find(owner);
  allocation.shared = pool && pool->shared;
  allocation.home = home_of(allocation.allocator, pool);
  any_open_to_host_ |= allocation.home != Home::device;
  if (of_context.has(allocation.allocator)) allocation.context = handles_.current_context(call);
  handles_.attach(allocation.id, allocation);
  return &allocation;
}

void Memory::take(Allocation& allocation) {
  allocation.was_taken = true;
  if (allocation.allocator == Allocator::graph) {
    allocation.ended_by = 0;
    objects_.place(allocation.id, allocation.address, allocation.size);
    observer_.gave_back(allocation.id);
  }
  if (on_device.has(allocation.allocator) && !allocation.is_on_host() && allocation.size_known)
    observer_.took({allocation.id, allocation.device, allocation.size, allocation.maker, allocation.made_by});
}

void Memory::add_backing(ObjectId handle, uint64_t bytes) {
  const Handle* made = handles_.find(handle);
  if (!made) return;
  backings_[handle] = {};
  if (made->home != Home::host) observer_.took({handle, made->device, bytes, made->maker, made->made_by});
}

void Memory::drop_backing(ObjectId handle) {
  const auto backing = backings_.find(handle);
  if (backing == backings_.end()) return;
  --backing->second.holders;
  if (backing->second.holders != 0) return;
  backings_.erase(backing);
  observer_.gave_back(handle);
}

void Memory::map(const ResolvedEffect& effect, const Call& call) {
  const Range range{.base = effect.number(Operand::address), .width = effect.number(Operand::size)};
  if (range.width == 0) return;
  unmap(range.begin(), range.end(), call.seq);
  // Of earlier mappings only what sticks out is remembered.
  auto first = mappings_.lower_bound(range.begin());
  const auto last = mappings_.lower_bound(range.end());
  std::optional<Mapping> tail;
  if (last != mappings_.begin() && std::prev(last)->second.end > range.end()) tail = std::prev(last)->second;
  if (first != mappings_.begin()) std::prev(first)->second.end = std::min(std::prev(first)->second.end, range.begin());
  mappings_.erase(first, last);
  if (tail) mappings_[range.end()] = *tail;

  const ObjectId handle = objects_.known_handle(effect[Operand::from]);
  mappings_[range.begin()] = {range.end(), call.seq, 0, handle};
  const auto backing = backings_.find(handle);
  const Handle* made = handles_.find(handle);
  if (Allocation* reserved = made && made->home != Home::device ? find(objects_.memory(range.base).object) : nullptr) {
    reserved->home = made->home;
    any_open_to_host_ = true;
  }
  bool has_past = backing == backings_.end() || !made || made->shared;
  if (backing != backings_.end()) {
    ++backing->second.holders;
    has_past |= backing->second.was_mapped;
    backing->second.was_mapped = true;
  }
  if (!has_past) return;
  // The same bytes may be written at another address.
  for (const auto& [address, mapping] : mappings_)
    if (Allocation* reserved = mapping.backing == handle ? find(objects_.memory(address).object) : nullptr)
      reserved->shared = true;
}

void Memory::unmap(uint64_t begin, uint64_t end, uint64_t seq) {
  for (auto at = mappings_.lower_bound(begin); at != mappings_.end() && at->first < end; ++at) {
    if (at->second.ended_by != 0) continue;
    at->second.ended_by = seq;
    drop_backing(at->second.backing);
  }
}

std::pair<uint64_t, const Mapping*> Memory::first_unmapped(uint64_t begin, uint64_t end) const {
  auto at = mappings_.upper_bound(begin);
  if (at != mappings_.begin() && std::prev(at)->second.end > begin) --at;
  for (; begin < end; begin = at++->second.end) {
    if (at == mappings_.end() || at->first > begin) return {begin, nullptr};
    if (at->second.ended_by != 0) return {begin, &at->second};
  }
  return {end, nullptr};
}

void Memory::shape(ObjectId id, const ResolvedEffect& effect) {
  if (id == 0) return;
  Array& array = arrays_[id];
  if (effect.has(Operand::element)) {
    array.element = effect.number(Operand::element) * channels_;
    const Handle* made = handles_.find(id);
    if (!made || made->borrowed || made->shared) return;
    const Range row{.width = array.width, .rows = array.element};
    observer_.gave_back(id);
    observer_.took({id, made->device, Range{.width = row.bytes(), .rows = array.rows, .layers = array.layers}.bytes(),
                    made->maker, made->made_by});
  } else if (effect.has(Operand::from)) {
    const Array* whole = this->array(objects_.known_handle(effect[Operand::from]));
    if (!whole) return;
    const uint64_t level = std::min<uint64_t>(effect.number(Operand::level), 63);
    // Layers shrink in a 3D array and not in a layered one, so they keep the larger bound.
    array = {std::max<uint64_t>(whole->width >> level, 1), std::max<uint64_t>(whole->rows >> level, 1), whole->layers,
             whole->element};
  } else {
    array.width = effect.number(Operand::width);
    array.rows = std::max<uint64_t>(effect.number(Operand::rows), 1);
    array.layers = std::max<uint64_t>(effect.number(Operand::layers), 1);
    channels_ = effect.number(Operand::channels, 1);
  }
}

void Memory::share(const ResolvedEffect& effect) {
  const auto share_at = [&](uint64_t address) {
    if (Allocation* allocation = find(objects_.memory(address).object)) allocation->shared = true;
  };
  if (effect.has(Operand::address)) share_at(effect.number(Operand::address));
  const ObjectId id = objects_.known_handle(effect[Operand::object]);
  if (Handle* handle = handles_.find(id)) handle->shared = true;
  if (backings_.contains(id))
    for (const auto& [address, mapping] : mappings_)
      if (mapping.backing == id) share_at(address);
}

void Memory::make_synchronous(const ResolvedEffect& effect) {
  if (!effect.has(Operand::address))
    all_synchronous_ = true;  // in every context, which hides a race at worst
  else if (Allocation* allocation = find(objects_.memory(effect.number(Operand::address)).object))
    allocation->is_synchronous = effect.number(Operand::value, 1) != 0;
}

void Memory::forget(ObjectId id) {
  arrays_.erase(id);
  if (backings_.contains(id)) return drop_backing(id);
  observer_.gave_back(id);
}

}  // namespace cudump::model
