// Calls are aligned with their objects anonymous, the alignment pairs the objects, and then calls are aligned again
// with their objects known.
#include "analysis/diff/match/match.h"

#include <algorithm>
#include <array>

#include "analysis/diff/match/jobs.h"
#include "analysis/diff/match/line_up.h"

namespace cudump::diff {

Match::Match(const SideProcess& in_a, const SideProcess& in_b, const Subjects& subjects)
    : a(in_a), b(in_b), pardons(in_a.items.size()), subjects_(subjects) {
  align_threads();
}

void Match::settle(bool placement_counts) {
  match_across_threads();
  // Threads that do the same are told apart by the objects that others have made for them.
  const bool has_doubts = has_pool() || std::ranges::any_of(threads, &Pair::ambiguous);
  match_objects_and_calls(has_doubts, placement_counts);
  // Jobs that differ only in their objects show as such only now, and their own objects have been paired wrongly.
  if (!has_doubts && !jobs_.empty()) {
    objects_final_ = false;
    set_moved_blocks({});
    match_objects_and_calls(true, placement_counts);
  }
  for (const Pair& pair : threads)
    if (has_stray_release(pair))
      for (const auto in_row : {&Traits::only_releases, &Traits::only_winds_down}) match_releases(pair, in_row);
  pardon_makers();
  pardon_end_pointers();
  if (!placement_counts) excuse_swapped_events();
}

void Match::match_objects_and_calls(bool has_doubts, bool placement_counts) {
  if (has_doubts) {
    pair_objects(true);
    forget_private_objects();
    match_calls();
  }
  pair_objects(false);
  // Objects that the workers make for others, once paired, tell more about the rest.
  if (pool_shares_objects_) {
    forget_private_objects();
    match_calls();
    pair_objects(false);
  }
  objects_final_ = true;
  renew_keys();
  const bool was_realigned = !placement_counts && find_moved_blocks();
  if (was_realigned || has_doubts || !is_alignment_kept()) match_calls();
}

// What one thread has for itself in both runs follows from which job is which, so it must not decide that.
// What the caller has made in its own order is kept, since its jobs may use it.
void Match::forget_private_objects() {
  const std::vector<bool> shared_in_a = shared_objects(a.process), shared_in_b = shared_objects(b.process);
  const auto is_callers_own = [&](ObjectId object) {
    const ItemIndex creator = a.process.objects[object].creator;
    if (creator == no_item || !std::ranges::binary_search(a.thread(0), creator)) return false;
    return a.partner[creator] != no_item && !a.moved[creator] && !a.is_pool_work[creator];
  };
  for (ObjectId object = 1; object < a.object_partner.size(); ++object) {
    const ObjectId partner = a.object_partner[object];
    if (shared_in_a[object] || shared_in_b[partner] || is_callers_own(object)) continue;
    a.object_partner[object] = 0;
    b.object_partner[partner] = 0;
  }
}

// Every call has a partner, and to know their objects has set no two apart: to align again would gain nothing.
bool Match::is_alignment_kept() const {
  if (a.partner.size() != b.partner.size()) return false;
  for (ItemIndex item = 0; item < a.partner.size(); ++item) {
    const ItemIndex partner = a.partner[item];
    if (partner == no_item) return false;
    if (key(a, item) != key(b, partner) && a.process.form_of(item).shape == b.process.form_of(partner).shape)
      return false;
  }
  return true;
}

// Of several calls that make an object alike, it does not matter which one made the object that has no partner.
void Match::pardon_makers() {
  for (const SideObject& object : a.process.objects) {
    const ItemIndex item = object.creator, partner = item == no_item ? no_item : a.partner[item];
    if (partner == no_item || key(a, item) == key(b, partner)) continue;
    const Form& form = a.process.form_of(item);
    bool is_alike = form.shape == b.process.form_of(partner).shape;
    for_each_reference_pair(item, partner, [&](Reference one, Reference other) {
      is_alike &= (one.is_made && other.is_made) || meaning(a, form, one) == meaning(b, form, other);
    });
    if (is_alike) pardons[item] = Pardon::makes_alike;
  }
}

uint64_t Match::identity(const MatchSide& side, ObjectId object) const {
  const ObjectId partner = side.object_partner[object];
  if (partner != 0) return &side == &a ? object : partner;
  return !objects_final_ ? 0 : &side == &a ? object : uint64_t{object} << 32;
}

uint64_t Match::meaning(const MatchSide& side, const Form& form, Reference reference) const {
  const ObjectId partner = side.object_partner[reference.object];
  // Calls that make an object alike are equal, whichever of several such objects each one made.
  if (objects_final_ && reference.is_made && partner != 0) return 0;
  uint32_t block = offsets_count_ ? reference.block : 0;
  // To allocate or free is about the whole allocation, and not the block at its start.
  if (&side == &b && !block_in_a_.empty() && traits_of(form).role != Role::memory)
    block = block_in_a(reference.object, block).value_or(block);
  return mix(identity(side, reference.object), block);
}

void Match::renew_keys() {
  for (MatchSide* side : {&a, &b}) {
    side->keys.resize(side->process.forms.size());
    for (uint32_t index = 0; index < side->keys.size(); ++index) {
      const Form& form = side->process.forms[index];
      uint64_t hash = form.shape;
      for (const Reference reference : side->process.references_in(index))
        if (!reference.opaque) hash = mix(hash, meaning(*side, form, reference));
      side->keys[index] = make_key(form.subject, hash);
    }
  }
}

uint64_t Match::opaque_key(const MatchSide& side, ItemIndex item) const {
  uint64_t hash = side.process.items[item].opaque;
  side.process.for_each_reference(item, [&](Reference reference) {
    if (reference.opaque) hash = mix(hash, identity(side, reference.object));
  });
  return hash;
}

std::vector<Key> Match::keys_of(const MatchSide& side, std::span<const ItemIndex> items) const {
  std::vector<Key> keys(items.size());
  std::ranges::transform(items, keys.begin(), [&](ItemIndex item) { return key(side, item); });
  return keys;
}

void Match::join(ItemIndex in_a, ItemIndex in_b, bool moved) {
  if (a.partner[in_a] != no_item) b.partner[a.partner[in_a]] = no_item;
  if (b.partner[in_b] != no_item) a.partner[b.partner[in_b]] = no_item;
  a.partner[in_a] = in_b;
  b.partner[in_b] = in_a;
  a.moved[in_a] = b.moved[in_b] = moved;
}

void Match::align_items(std::span<const ItemIndex> in_a, std::span<const ItemIndex> in_b, bool moved) {
  constexpr size_t worth_a_thread = 1 << 16;
  std::array<std::vector<Key>, 2> keys;
  on_both_sides([&](int side) { keys[side] = side == 0 ? keys_of(a, in_a) : keys_of(b, in_b); },
                in_b.size() >= worth_a_thread);
  const auto pair = [&](size_t place_a, size_t place_b, bool out_of_order) {
    const ItemIndex one = in_a[place_a], other = in_b[place_b];
    a.partner[one] = other;
    b.partner[other] = one;
    if (moved || out_of_order) a.moved[one] = b.moved[other] = true;
  };
  const std::vector<Stretch> stretches = align_work_first(keys[0], keys[1], subjects_);
  for (const Stretch& stretch : stretches)
    for (size_t step = 0; step < stretch.count; ++step) pair(stretch.a + step, stretch.b + step, false);
  pair_replacements(keys[0], keys[1], subjects_, stretches, pair);
}

void Match::pair_threads() {
  // A thread that starts the process, and starts as no other does, is that thread whichever jobs it has taken.
  const auto starts_alone = [&](const MatchSide& side) {
    const auto starts_so = [&](const auto& thread) { return key(side, thread.front()) == key(a, 0); };
    return !side.partner.empty() && key(side, 0) == key(a, 0) &&
           std::ranges::count_if(side.process.threads, starts_so) == 1;
  };
  const size_t first = starts_alone(a) && starts_alone(b) ? 1 : 0;
  std::array<std::vector<Profile>, 2> profiles;
  for (const MatchSide* side : {&a, &b}) {
    for (const std::vector<ItemIndex>& thread : std::span(side->process.threads).subspan(first)) {
      Profile& profile = profiles[side == &b].emplace_back();
      for (const ItemIndex item : thread) profile.add(key(*side, item));
    }
  }
  threads.assign(first, {0, 0, false});
  const auto thread_at = [&](size_t place) { return place == unpaired ? unpaired : place + first; };
  for (const Pair& pair : pair_by_likeness(profiles[0], profiles[1]))
    threads.push_back({thread_at(pair.a), thread_at(pair.b), pair.ambiguous});
}

void Match::align_threads() {
  renew_keys();
  for (MatchSide* side : {&a, &b}) {
    side->partner.assign(side->process.items.size(), no_item);
    side->moved.assign(side->partner.size(), false);
    side->excused.assign(side->partner.size(), false);
    side->is_in_job.assign(side->partner.size(), false);
    side->is_pool_work.assign(side->partner.size(), false);
  }
  pair_threads();
  for (const Pair& pair : threads) align_items(a.thread(pair.a), b.thread(pair.b), false);
  in_pool.assign(threads.size(), false);
}

void Match::match_calls() {
  align_threads();
  match_across_threads();
}

}  // namespace cudump::diff
