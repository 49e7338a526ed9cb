// Objects are paired through the calls that made them. Where those calls do not line up, as with one allocation more
// among many of a size, the calls that use the objects decide.
#include <algorithm>

#include "analysis/diff/match/jobs.h"

namespace cudump::diff {
namespace {

// Boyer and Moore's majority vote.
struct Vote {
  ObjectId candidate = 0, last = 0;
  uint32_t lead = 0;
  uint32_t uses = 0, in_place = 0;  // all votes, and those for the object that was made in its place

  void cast(ObjectId object, ObjectId made_in_place) {
    last = object;
    ++uses;
    in_place += object == made_in_place;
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

// Where an object was seen being made: among calls that are lined up, or that a pool makes in any order.
enum class Origin : uint8_t { unseen, thread, pool };

class ObjectPairer {
 public:
  explicit ObjectPairer(Match& match) : match_(match), a_(match.a), b_(match.b) {}

  bool pool_shares_objects = false;

  void run(bool wants_sure_only) {
    const auto is_ambiguous = [](const Pair& pair) { return pair.ambiguous; };
    const bool has_pool = match_.has_pool();
    const bool sure_only = wants_sure_only && (has_pool || std::ranges::any_of(match_.threads, is_ambiguous));
    if (sure_only)
      observe_sure();
    else
      observe_all();
    const auto twins =
        sure_only || (unsettled_.empty() && !has_pool_) ? std::vector<std::pair<ObjectId, ObjectId>>() : used_alike();
    for (MatchSide* side : {&a_, &b_}) std::fill(side->object_partner.begin(), side->object_partner.end(), 0);

    for (ObjectId object = 1; object < aligned_.size(); ++object)
      if (!is_unsettled(a_, object)) join(object, aligned_[object]);
    join_same_code();
    for (ObjectId object = 1; object < aligned_.size(); ++object)
      if (is_made_and_used_in_place(object)) join(object, aligned_[object]);
    for (ObjectId object = 1; object < aligned_.size(); ++object)
      if (has_lost_uses_to_another(object)) join(object, aligned_[object]);
    for (const auto& [one, other] : twins) join(one, other);
    std::vector<ObjectId> by_lead;
    for (ObjectId object = 1; object < votes_.size(); ++object)
      if (votes_[object].lead != 0 && a_.object_partner[object] == 0 &&
          (!sure_only || a_.process.objects[object].creator == no_item || origins_[0][object] != Origin::unseen))
        by_lead.push_back(object);
    std::stable_sort(by_lead.begin(), by_lead.end(),
                     [&](ObjectId x, ObjectId y) { return votes_[x].lead > votes_[y].lead; });
    for (const ObjectId object : by_lead) join(object, votes_[object].candidate);
    // Where the uses disagree, the last decides, which mostly releases the object.
    for (ObjectId object = 1; object < votes_.size(); ++object)
      if (origins_[0][object] == Origin::thread) join(object, votes_[object].last);
    for (ObjectId object = 1; object < aligned_.size(); ++object) join(object, aligned_[object]);
    if (!sure_only) join_leftovers();
  }

 private:
  static const Form& creator_of(const MatchSide& side, ObjectId object) {
    return side.process.form_of(side.process.objects[object].creator);
  }

  // What the pool has made is unsettled one by one, and everything else with all that is made alike.
  bool is_unsettled(const MatchSide& side, ObjectId object) const {
    const Origin origin = origins_[&side == &b_][object];
    return origin == Origin::pool || (origin == Origin::thread && unsettled_.contains(creator_of(side, object).shape));
  }

  bool is_made_in_pool(ObjectId object) const {
    return origins_[0][object] == Origin::pool || a_.is_in_job[a_.process.objects[object].creator];
  }

  bool is_in_order(const Pair& pair, ItemIndex in_a, ItemIndex in_b) const {
    const bool has_moved = in_a != no_item && in_b != no_item && a_.moved[in_a];
    return !match_.is_pool_work(in_a, in_b) || (is_caller(pair) && !has_moved);
  }

  void observe_sure() {
    for (const Pair& pair : match_.threads) {
      if (pair.ambiguous) continue;
      match_.walk(pair, [&](ItemIndex in_a, ItemIndex in_b) {
        if (is_in_order(pair, in_a, in_b)) observe(in_a, in_b, Origin::thread);
      });
    }
  }

  void observe_all() {
    for (const Pair& pair : match_.threads) {
      match_.walk(pair, [&](ItemIndex in_a, ItemIndex in_b) {
        const bool is_lined_up = is_in_order(pair, in_a, in_b) || match_.is_in_job(in_a, in_b);
        observe(in_a, in_b, is_lined_up ? Origin::thread : Origin::pool);
      });
    }
    doubt_what_workers_made();
    if (!has_pool_) return;
    const std::vector<bool> is_shared = shared_objects(a_.process);
    for (const ObjectId object : made_[0])
      pool_shares_objects |= origins_[0][object] == Origin::pool && is_shared[object];
  }

  // The workers of a pool may by chance make the same kinds of object in both runs, for other ends. Only their use
  // shows it.
  void doubt_what_workers_made() {
    const auto is_used_otherwise = [&](ObjectId object) {
      return origins_[0][object] == Origin::thread && votes_[object].lead != 0 &&
             votes_[object].candidate != aligned_[object];
    };
    if (match_.threads.size() < 3 || std::ranges::none_of(made_[0], is_used_otherwise)) return;
    const std::array<std::vector<ObjectId>, 2> shared{shared_by_workers(a_), shared_by_workers(b_)};
    if (std::ranges::none_of(shared[0], is_used_otherwise)) return;
    has_pool_ = true;
    for (const int side : {0, 1})
      for (const ObjectId object : shared[side]) origins_[side][object] = Origin::pool;
  }

  // The objects that a thread makes for others, if another thread starts as it does.
  std::vector<ObjectId> shared_by_workers(const MatchSide& side) const {
    const SideProcess& process = side.process;
    std::unordered_map<Key, size_t> starts;
    for (const std::vector<ItemIndex>& thread : process.threads) ++starts[match_.key(side, thread.front())];
    std::vector<size_t> users(process.objects.size());
    std::vector<const void*> last_user(process.objects.size());
    std::vector<ObjectId> made;
    for (const std::vector<ItemIndex>& thread : process.threads) {
      const bool is_worker = starts[match_.key(side, thread.front())] > 1;
      for (const ItemIndex item : thread) {
        process.for_each_reference(item, [&](Reference reference) {
          if (reference.is_made && is_worker) made.push_back(reference.object);
          users[reference.object] += last_user[reference.object] != &thread;
          last_user[reference.object] = &thread;
        });
      }
    }
    std::erase_if(made, [&](ObjectId object) { return users[object] < 2; });
    return made;
  }

  void join(ObjectId one, ObjectId other) {
    if (other == 0 || a_.object_partner[one] != 0 || b_.object_partner[other] != 0) return;
    const SideObject &in_a = a_.process.objects[one], &in_b = b_.process.objects[other];
    if (in_a.noun != in_b.noun) return;
    a_.object_partner[one] = other;
    b_.object_partner[other] = one;
  }

  // Histories would pair the objects of a loop's changed round with none, if that is all that the other run lacks.
  bool is_made_and_used_in_place(ObjectId object) const {
    const Vote& vote = votes_[object];
    const bool is_winner = vote.lead != 0 && vote.candidate == aligned_[object];
    const bool has_half = vote.uses != 0 && 2 * vote.in_place >= vote.uses;
    return origins_[0][object] == Origin::thread && (is_winner || has_half);
  }

  // Most calls that use it take, in the other run, an object that is spoken for. So they have changed, and it has not.
  bool has_lost_uses_to_another(ObjectId object) const {
    const Vote& vote = votes_[object];
    return origins_[0][object] == Origin::thread && vote.in_place != 0 && b_.object_partner[vote.candidate] != 0;
  }

  // A module is its image, wherever it was loaded and whichever kernels were taken from it.
  void join_same_code() {
    std::unordered_map<uint64_t, std::array<std::vector<ObjectId>, 2>> by_shape;
    for (const MatchSide* side : {&a_, &b_}) {
      for (const ObjectId object : made_[side == &b_]) {
        const Form& creator = creator_of(*side, object);
        if (match_.traits_of(creator).role == Role::load) by_shape[creator.shape][side == &b_].push_back(object);
      }
    }
    for (const auto& [shape, loaded] : by_shape)
      if (loaded[0].size() == 1 && loaded[1].size() == 1) join(loaded[0].front(), loaded[1].front());
  }

  // Splits a call's objects into those that it makes and those that it uses.
  void gather(const MatchSide& side, ItemIndex item, std::vector<ObjectId>& made, std::vector<ObjectId>& used) {
    made.clear();
    used.clear();
    if (item == no_item) return;
    references_of(side, item, used);
    std::erase_if(used, [&](ObjectId object) {
      if (side.process.objects[object].creator != item) return false;
      made.push_back(object);
      return true;
    });
  }

  static bool names_objects(const MatchSide& side, ItemIndex item) {
    return item != no_item && !side.process.references_in(side.process.items[item].form).empty();
  }

  void observe(ItemIndex in_a, ItemIndex in_b, Origin origin) {
    has_pool_ |= origin == Origin::pool;
    if (names_objects(a_, in_a) || names_objects(b_, in_b)) observe_objects(in_a, in_b, origin);
  }

  [[gnu::noinline]] void observe_objects(ItemIndex in_a, ItemIndex in_b, Origin origin) {
    gather(a_, in_a, made_now_[0], used_now_[0]);
    gather(b_, in_b, made_now_[1], used_now_[1]);
    const bool alike =
        in_a != no_item && in_b != no_item && a_.process.form_of(in_a).shape == b_.process.form_of(in_b).shape;
    for (const int side : {0, 1}) {
      for (const ObjectId object : made_now_[side]) {
        if (origins_[side][object] == Origin::unseen) made_[side].push_back(object);
        origins_[side][object] = origin;
        if (!alike && origin == Origin::thread) unsettled_.insert(creator_of(side == 0 ? a_ : b_, object).shape);
      }
    }
    for (size_t at = 0; at < std::min(made_now_[0].size(), made_now_[1].size()); ++at)
      aligned_[made_now_[0][at]] = made_now_[1][at];
    if (used_now_[0].empty() || used_now_[0].size() != used_now_[1].size()) return;
    if (a_.process.form_of(in_a).subject != b_.process.form_of(in_b).subject) return;
    for (size_t at = 0; at < used_now_[0].size(); ++at)
      votes_[used_now_[0][at]].cast(used_now_[1][at], aligned_[used_now_[0][at]]);
  }

  // Each unsettled object with a hash of the calls that it appears in. Those with one hash are in the order observed.
  std::vector<std::pair<uint64_t, ObjectId>> histories(const MatchSide& side) const {
    std::vector<uint64_t> history(side.process.objects.size());
    std::vector<ObjectId> objects;
    for (ItemIndex item = 0; item < side.partner.size(); ++item) {
      if (side.excused[item]) continue;
      references_of(side, item, objects);
      const Key key = match_.key(side, item);
      for (size_t at = 0; at < objects.size(); ++at) history[objects[at]] += mix(key, at);
    }
    std::vector<std::pair<uint64_t, ObjectId>> found;
    for (const ObjectId object : made_[&side == &b_])
      if (is_unsettled(side, object)) found.emplace_back(history[object], object);
    std::stable_sort(found.begin(), found.end(), [](const auto& x, const auto& y) { return x.first < y.first; });
    return found;
  }

  // The order in which a pool has made objects for other threads says little, so there the calls that use them come
  // first.
  using Equals = std::span<const std::pair<uint64_t, ObjectId>>;
  void pair_equals(Equals in_a, Equals in_b, std::vector<std::pair<ObjectId, ObjectId>>& twins) const {
    std::unordered_set<ObjectId> waiting;
    for (const auto& [hash, other] : in_b) waiting.insert(other);
    std::vector<ObjectId> rest;
    for (const auto& [hash, one] : in_a) {
      if (is_made_in_pool(one) && votes_[one].lead != 0 && waiting.erase(votes_[one].candidate) != 0)
        twins.emplace_back(one, votes_[one].candidate);
      else
        rest.push_back(one);
    }
    auto next = rest.begin();
    for (const auto& [hash, other] : in_b)
      if (waiting.contains(other)) twins.emplace_back(*next++, other);
  }

  // Objects with the same history, where both sides have as many of them.
  std::vector<std::pair<ObjectId, ObjectId>> used_alike() const {
    const auto in_a = histories(a_), in_b = histories(b_);
    const auto by_hash = [](const auto& x, const auto& y) { return x.first < y.first; };
    std::vector<std::pair<ObjectId, ObjectId>> twins;
    for (auto one = in_a.begin(); one != in_a.end();) {
      const auto end = std::upper_bound(one, in_a.end(), *one, by_hash);
      auto [other, other_end] = std::equal_range(in_b.begin(), in_b.end(), *one, by_hash);
      if (other_end - other == end - one) pair_equals({one, end}, {other, other_end}, twins);
      one = end;
    }
    return twins;
  }

  // Objects that nothing uses: those made alike first, then any of a kind.
  void join_leftovers() {
    for (const bool by_shape : {true, false}) {
      const auto sort_of = [&](const MatchSide& side, ObjectId object) {
        const Form& creator = creator_of(side, object);
        return by_shape ? creator.shape : creator.subject;
      };
      const auto is_left = [&](const MatchSide& side, ObjectId object) {
        const bool was_made = side.process.objects[object].creator != no_item;
        return side.object_partner[object] == 0 && (by_shape ? was_made : is_unsettled(side, object));
      };
      std::unordered_map<uint64_t, std::vector<ObjectId>> waiting;
      for (auto object = static_cast<ObjectId>(b_.object_partner.size()); --object > 0;)
        if (is_left(b_, object)) waiting[sort_of(b_, object)].push_back(object);
      for (ObjectId object = 1; object < a_.object_partner.size(); ++object) {
        if (!is_left(a_, object)) continue;
        std::vector<ObjectId>& others = waiting[sort_of(a_, object)];
        if (others.empty()) continue;
        join(object, others.back());
        others.pop_back();
      }
    }
  }

  Match& match_;
  MatchSide &a_, &b_;
  bool has_pool_ = false;
  std::vector<Vote> votes_ = std::vector<Vote>(a_.object_partner.size());
  std::vector<ObjectId> aligned_ = std::vector<ObjectId>(a_.object_partner.size());
  std::array<std::vector<Origin>, 2> origins_{std::vector<Origin>(a_.object_partner.size()),
                                              std::vector<Origin>(b_.object_partner.size())};
  std::unordered_set<uint64_t> unsettled_;  // the shapes of calls that make objects
  std::array<std::vector<ObjectId>, 2> made_, made_now_, used_now_;
};

}  // namespace

void Match::pair_objects(bool sure_only) {
  ObjectPairer pairer(*this);
  pairer.run(sure_only);
  pool_shares_objects_ |= pairer.pool_shares_objects;
}

}  // namespace cudump::diff
