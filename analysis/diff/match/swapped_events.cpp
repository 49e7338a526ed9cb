// Which event a pool hands out depends on timing. One event in place of another is no difference if every call that
// uses them meets the same recording in both runs.
#include <algorithm>

#include "analysis/diff/match/match.h"

namespace cudump::diff {
namespace {

// For each call that uses events, the last recording of each, or no_item.
using Recordings = std::unordered_map<ItemIndex, std::vector<ItemIndex>>;

class EventSwaps {
 public:
  explicit EventSwaps(Match& match) : match_(match), a_(match.a), b_(match.b) {}

  void excuse() {
    for (ItemIndex item = 0; item < a_.partner.size(); ++item)
      if (differs_in_events_alone(item)) swaps_.push_back(item);
    if (swaps_.empty()) return;
    const Recordings in_a = recordings_met(a_), in_b = recordings_met(b_);
    for (const auto& [user, met] : in_a)
      if (const auto partner = in_b.find(a_.partner[user]); partner != in_b.end())
        compare_use(user, met, partner->second);
    for (const ItemIndex item : swaps_)
      if (!misled_users_.contains(item) && !real_recordings_.contains(kind_of(item))) excuse_swap(item);
    excuse_making(a_);
    excuse_making(b_);
  }

 private:
  bool is_event(const MatchSide& side, Reference reference) const {
    return !reference.opaque && side.process.objects[reference.object].noun == event_noun_;
  }

  bool differs_in_events_alone(ItemIndex item) const {
    const ItemIndex partner = a_.partner[item];
    if (partner == no_item || match_.key(a_, item) == match_.key(b_, partner)) return false;
    const Form& form = a_.process.form_of(item);
    if (form.shape != b_.process.form_of(partner).shape || match_.traits_of(form).manages_event) return false;
    bool others_agree = true;
    match_.for_each_reference_pair(item, partner, [&](Reference one, Reference other) {
      others_agree &= is_event(a_, one) || match_.meaning(a_, form, one) == match_.meaning(b_, form, other);
    });
    return others_agree;
  }

  Recordings recordings_met(const MatchSide& side) const {
    Recordings met;
    std::vector<ItemIndex> last(side.process.objects.size(), no_item);
    for (ItemIndex item = 0; item < side.partner.size(); ++item) {
      side.process.for_each_reference(item, [&](Reference reference) {
        if (!is_event(side, reference)) return;
        const Traits& traits = match_.traits_of(side.process.form_of(item));
        if (traits.records)
          last[reference.object] = item;
        else if (!traits.manages_event)
          met[item].push_back(last[reference.object]);
      });
    }
    return met;
  }

  // In a loop, one round's swap may have an effect and the others' not. They are one change all the same.
  uint64_t kind_of(ItemIndex item) const {
    const ItemIndex partner = a_.partner[item];
    return mix(match_.key(a_, item), partner == no_item ? 0 : match_.key(b_, partner));
  }

  void compare_use(ItemIndex user, const std::vector<ItemIndex>& in_a, const std::vector<ItemIndex>& in_b) {
    for (size_t at = 0; at < std::min(in_a.size(), in_b.size()); ++at) {
      if (in_a[at] != no_item && in_b[at] != no_item && a_.partner[in_a[at]] == in_b[at]) continue;
      misled_users_.insert(user);
      // A call that is the same in both runs is not to blame.
      if (match_.key(a_, user) != match_.key(b_, a_.partner[user])) continue;
      const ItemIndex met_by_b = in_b[at] == no_item ? no_item : b_.partner[in_b[at]];
      for (const ItemIndex recording : {in_a[at], met_by_b})
        if (recording != no_item) real_recordings_.insert(kind_of(recording));
    }
  }

  void excuse_swap(ItemIndex item) {
    match_.pardons[item] = Pardon::swapped_event;
    match_.for_each_reference_pair(item, a_.partner[item], [&](Reference one, Reference other) {
      if (is_event(a_, one)) pooled_.insert({match_.identity(a_, one.object), match_.identity(b_, other.object)});
    });
  }

  // A pool makes an event when it has none to spare.
  void excuse_making(MatchSide& side) const {
    for (ItemIndex item = 0; item < side.partner.size(); ++item) {
      if (side.partner[item] != no_item || !match_.traits_of(side.process.form_of(item)).manages_event) continue;
      side.process.for_each_reference(item, [&](Reference reference) {
        if (pooled_.contains(match_.identity(side, reference.object))) side.excused[item] = true;
      });
    }
  }

  Match& match_;
  MatchSide &a_, &b_;
  uint64_t event_noun_ = hash_of("event");
  std::vector<ItemIndex> swaps_;                  // in A
  std::unordered_set<ItemIndex> misled_users_;    // they meet another recording in B
  std::unordered_set<uint64_t> real_recordings_;  // the kinds of swap that have misled one
  std::unordered_set<uint64_t> pooled_;           // identities
};

}  // namespace

void Match::excuse_swapped_events() { EventSwaps(*this).excuse(); }

}  // namespace cudump::diff
