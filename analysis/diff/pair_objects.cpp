// Objects are paired through the calls that made them. Where those calls do not line up, as with one allocation more
// among many of a size, the calls that use the objects decide.
#include <algorithm>
#include <set>

#include "analysis/diff/match.h"

namespace cudump::diff {
namespace {

// Boyer and Moore's majority vote.
struct Vote {
  ObjectId candidate = 0;
  uint32_t lead = 0;

  void cast(ObjectId object) {
    if (lead == 0) candidate = object;
    lead += candidate == object ? 1 : -1;
  }
};

void references_of(const MatchSide& side, ItemIndex item, std::vector<ObjectId>& objects) {
  objects.clear();
  side.process.for_each_reference(item, [&](Reference reference) {
    if (!reference.opaque) objects.push_back(reference.object);
  });
}

class ObjectPairer {
 public:
  ObjectPairer(Match& match, bool work_moved) : match_(match), a_(match.a), b_(match.b), work_moved_(work_moved) {}

  void run(const std::vector<bool>& doubtful_threads) {
    for (size_t pair = 0; pair < match_.threads.size(); ++pair) {
      if (doubtful_threads[pair]) continue;
      match_.walk(match_.threads[pair], [&](ItemIndex in_a, ItemIndex in_b) { observe(in_a, in_b); });
    }
    const bool sure_only = std::find(doubtful_threads.begin(), doubtful_threads.end(), true) != doubtful_threads.end();
    const auto twins = unsettled_.empty() || sure_only ? std::vector<std::pair<ObjectId, ObjectId>>() : used_alike();
    for (MatchSide* side : {&a_, &b_}) std::fill(side->object_partner.begin(), side->object_partner.end(), 0);

    for (ObjectId object = 1; object < aligned_.size(); ++object)
      if (!is_unsettled(a_, object)) join(object, aligned_[object]);
    for (const auto& [one, other] : twins) join(one, other);
    std::vector<ObjectId> by_lead;
    for (ObjectId object = 1; object < votes_.size(); ++object)
      if (votes_[object].lead != 0 && a_.object_partner[object] == 0 &&
          (!sure_only || a_.process.objects[object].creator == no_item || made_[0][object]))
        by_lead.push_back(object);
    std::stable_sort(by_lead.begin(), by_lead.end(),
                     [&](ObjectId x, ObjectId y) { return votes_[x].lead > votes_[y].lead; });
    for (const ObjectId object : by_lead) join(object, votes_[object].candidate);
    for (ObjectId object = 1; object < aligned_.size(); ++object) join(object, aligned_[object]);
    if (!sure_only) join_leftovers();
  }

 private:
  bool is_unsettled(const MatchSide& side, ObjectId object) const {
    return side.process.objects[object].creator != no_item && unsettled_.contains(side.process.objects[object].noun);
  }

  void join(ObjectId one, ObjectId other) {
    if (other == 0 || a_.object_partner[one] != 0 || b_.object_partner[other] != 0) return;
    const SideObject &in_a = a_.process.objects[one], &in_b = b_.process.objects[other];
    if (in_a.noun != in_b.noun) return;
    a_.object_partner[one] = other;
    b_.object_partner[other] = one;
  }

  // Splits a call's objects into those that it makes and those that it uses.
  void gather(const MatchSide& side, ItemIndex item, std::vector<ObjectId>& made, std::vector<ObjectId>& used) {
    made.clear(), used.clear();
    if (item == no_item) return;
    references_of(side, item, used);
    std::erase_if(used, [&](ObjectId object) {
      if (side.process.objects[object].creator != item) return false;
      made.push_back(object);
      return bool(made_[&side == &b_][object] = true);
    });
  }

  void observe(ItemIndex in_a, ItemIndex in_b) {
    gather(a_, in_a, made_now_[0], used_now_[0]);
    gather(b_, in_b, made_now_[1], used_now_[1]);
    const bool alike =
        in_a != no_item && in_b != no_item && a_.process.items[in_a].shape == b_.process.items[in_b].shape;
    if (!alike || work_moved_) {
      for (const ObjectId object : made_now_[0]) unsettled_.insert(a_.process.objects[object].noun);
      for (const ObjectId object : made_now_[1]) unsettled_.insert(b_.process.objects[object].noun);
    }
    for (size_t at = 0; at < std::min(made_now_[0].size(), made_now_[1].size()); ++at)
      aligned_[made_now_[0][at]] = made_now_[1][at];
    if (used_now_[0].size() != used_now_[1].size()) return;
    for (size_t at = 0; at < used_now_[0].size(); ++at) votes_[used_now_[0][at]].cast(used_now_[1][at]);
  }

  // Each unsettled object with a hash of the calls that it appears in, thread by thread in order of appearance.
  std::vector<std::pair<uint64_t, ObjectId>> histories(const MatchSide& side) const {
    std::vector<uint64_t> history(side.process.objects.size());
    std::vector<std::pair<uint64_t, ObjectId>> found;
    std::vector<ObjectId> objects;
    for (const Pair& pair : match_.threads) {
      const size_t thread = &side == &a_ ? pair.a : pair.b;
      if (thread == unpaired) continue;
      for (const ItemIndex item : side.process.threads[thread]) {
        references_of(side, item, objects);
        for (size_t at = 0; at < objects.size(); ++at) {
          if (!is_unsettled(side, objects[at])) continue;
          history[objects[at]] += mix(match_.key(side, item), at);
          if (side.process.objects[objects[at]].creator == item) found.emplace_back(0, objects[at]);
        }
      }
    }
    for (auto& [hash, object] : found) hash = history[object];
    std::stable_sort(found.begin(), found.end(), [](const auto& x, const auto& y) { return x.first < y.first; });
    return found;
  }

  // Objects with the same history, where both sides have as many of them.
  std::vector<std::pair<ObjectId, ObjectId>> used_alike() const {
    const auto in_a = histories(a_), in_b = histories(b_);
    const auto by_hash = [](const auto& x, const auto& y) { return x.first < y.first; };
    std::vector<std::pair<ObjectId, ObjectId>> twins;
    for (auto one = in_a.begin(); one != in_a.end();) {
      const auto end = std::upper_bound(one, in_a.end(), *one, by_hash);
      auto [other, other_end] = std::equal_range(in_b.begin(), in_b.end(), *one, by_hash);
      if (other_end - other != end - one) one = end;
      while (one != end) twins.emplace_back((one++)->second, (other++)->second);
    }
    return twins;
  }

  // Objects that nothing uses: those made alike first, then any of a kind.
  void join_leftovers() {
    for (const bool by_shape : {true, false}) {
      const auto sort_of = [&](const MatchSide& side, ObjectId object) {
        const Item& creator = side.process.items[side.process.objects[object].creator];
        return by_shape ? creator.shape : creator.subject;
      };
      std::unordered_map<uint64_t, std::vector<ObjectId>> waiting;
      for (auto object = static_cast<ObjectId>(b_.object_partner.size()); --object > 0;)
        if (b_.object_partner[object] == 0 && is_unsettled(b_, object)) waiting[sort_of(b_, object)].push_back(object);
      for (ObjectId object = 1; object < a_.object_partner.size(); ++object) {
        if (a_.object_partner[object] != 0 || !is_unsettled(a_, object)) continue;
        std::vector<ObjectId>& others = waiting[sort_of(a_, object)];
        if (others.empty()) continue;
        join(object, others.back());
        others.pop_back();
      }
    }
  }

  Match& match_;
  MatchSide &a_, &b_;
  bool work_moved_;
  std::vector<Vote> votes_ = std::vector<Vote>(a_.object_partner.size());
  std::vector<ObjectId> aligned_ = std::vector<ObjectId>(a_.object_partner.size());
  std::array<std::vector<bool>, 2> made_{std::vector<bool>(a_.object_partner.size()),
                                         std::vector<bool>(b_.object_partner.size())};
  std::set<uint64_t> unsettled_;  // nouns
  std::array<std::vector<ObjectId>, 2> made_now_, used_now_;
};

}  // namespace

void Match::pair_objects(bool sure_only) {
  const auto has_moved_work = [](const MatchSide& side, size_t thread) {
    if (thread == unpaired) return false;
    const std::deque<ItemIndex>& items = side.process.threads[thread];
    return std::any_of(items.begin(), items.end(), [&](ItemIndex item) { return side.moved[item]; });
  };
  std::vector<bool> doubtful;
  doubtful.reserve(threads.size());
  for (const Pair& pair : threads)
    doubtful.push_back(sure_only && (pair.ambiguous || has_moved_work(a, pair.a) || has_moved_work(b, pair.b)));
  ObjectPairer(*this, work_moved_ && !sure_only).run(doubtful);
}

}  // namespace cudump::diff
