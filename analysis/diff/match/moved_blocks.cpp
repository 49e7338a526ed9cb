// A caching allocator cuts blocks out of large allocations, and one block more at the start shifts all the others.
// A block that keeps one other offset for the whole run is the same block.
#include <algorithm>

#include "analysis/diff/match/match.h"
#include "base/sorting.h"

namespace cudump::diff {
namespace {

// The pointers in the opaque bytes of two calls, if they are as many and in the same order.
template <class Visit>
void for_each_opaque_pair(const Match& match, ItemIndex in_a, ItemIndex in_b, const Visit& visit) {
  const Form &one = match.a.process.form_of(in_a), &other = match.b.process.form_of(in_b);
  const std::span<const Reference> of_a = match.a.process.references_in(match.a.process.items[in_a].form),
                                   of_b = match.b.process.references_in(match.b.process.items[in_b].form);
  if (one.shape != other.shape || of_a.size() != of_b.size()) return;
  for (size_t at = 0; at < of_a.size(); ++at)
    if (of_a[at].opaque && of_b[at].opaque) visit(of_a[at], of_b[at]);
}

// Counts how often a block of A stands opposite a block of B, in calls that are aligned with no regard to offsets.
class BlockVotes {
 public:
  explicit BlockVotes(const Match& match) : match_(match) {
    for (ItemIndex item = 0; item < match.a.partner.size(); ++item)
      if (match.a.partner[item] != no_item) count_call(item);
    sort_stably(votes_, [](const BlockVote& x, const BlockVote& y) { return x.calls > y.calls; });
  }

  std::vector<MovedBlock> moved_blocks() {
    // One call's other offset is a difference, unless a block that more calls use has moved as far.
    std::vector<MovedBlock> seen_once;
    for (const BlockVote& vote : votes_) {
      const bool has_stayed = in_place_.contains(block_key(vote.move.object, vote.move.in_a)) ||
                              in_place_.contains(block_key(vote.move.object, vote.move.in_b));
      if (has_stayed || !is_usual(vote)) continue;
      if (vote.calls > 1)
        accept(vote.move);
      else
        seen_once.push_back(vote.move);
    }
    const std::unordered_set<uint64_t> known_shifts = shifts_;
    for (const BlockVote& vote : votes_)
      if (known_shifts.contains(shift_of(vote.move)) && is_usual(vote)) accept(vote.move);
    accept_witnessed(seen_once);
    return std::move(moved_);
  }

 private:
  struct BlockVote {
    MovedBlock move;
    uint64_t calls = 0;
    ItemIndex last_call = no_item;
  };

  struct Witnesses {
    uint32_t opposite;
    bool agree = false, disagree = false;
  };

  static uint64_t shift_of(const MovedBlock& move) { return block_key(move.object, move.in_b - move.in_a); }

  void count_call(ItemIndex item) {
    const ItemIndex partner = match_.a.partner[item];
    const Form& form = match_.a.process.form_of(item);
    const bool is_comparable = form.subject == match_.b.process.form_of(partner).subject;
    if (!is_comparable || match_.traits_of(form).role == Role::memory) return;
    match_.for_each_reference_pair(item, partner, [&](Reference one, Reference other) {
      if (match_.a.object_partner[one.object] == other.object) count_use({one.object, one.block, other.block}, item);
    });
  }

  // A kernel whose parameters have no known types, as XLA's have not, names its blocks in opaque bytes. Those may hold
  // a stale pointer, so they only bear out what a call shows in the open: each that has the block in A must have the
  // other in B, and the other way round.
  void accept_witnessed(const std::vector<MovedBlock>& moves) {
    if (moves.empty()) return;
    std::unordered_map<uint64_t, Witnesses> of_a, of_b;
    for (const MovedBlock& move : moves) {
      of_a.try_emplace(block_key(move.object, move.in_a), Witnesses{move.in_b});
      of_b.try_emplace(block_key(move.object, move.in_b), Witnesses{move.in_a});
    }
    const auto hear = [](auto& witnesses, uint64_t block, uint32_t opposite) {
      const auto found = witnesses.find(block);
      if (found == witnesses.end()) return;
      Witnesses& heard = found->second;
      heard.agree |= opposite == heard.opposite;
      heard.disagree |= opposite != heard.opposite;
    };
    for (ItemIndex item = 0; item < match_.a.partner.size(); ++item) {
      if (match_.a.partner[item] == no_item) continue;
      for_each_opaque_pair(match_, item, match_.a.partner[item], [&](Reference one, Reference other) {
        if (match_.a.object_partner[one.object] != other.object) return;
        hear(of_a, block_key(one.object, one.block), other.block);
        hear(of_b, block_key(one.object, other.block), one.block);
      });
    }
    for (const MovedBlock& move : moves) {
      const Witnesses &in_a = of_a.at(block_key(move.object, move.in_a)),
                      &in_b = of_b.at(block_key(move.object, move.in_b));
      if (in_a.agree && !in_a.disagree && !in_b.disagree) accept(move);
    }
  }

  void count_use(const MovedBlock& move, ItemIndex item) {
    const uint64_t block = block_key(move.object, move.in_a);
    const auto [entry, is_new] = vote_of_.try_emplace(mix(block, move.in_b), votes_.size());
    if (is_new) votes_.push_back({move});
    if (is_new && move.in_a == move.in_b) in_place_.insert(block);
    BlockVote& vote = votes_[entry->second];
    if (vote.last_call == item) return;
    vote.last_call = item;
    ++vote.calls;
    ++uses_[block];
  }

  bool is_usual(const BlockVote& vote) { return 2 * vote.calls > uses_[block_key(vote.move.object, vote.move.in_a)]; }

  void accept(const MovedBlock& move) {
    const bool is_first_for_target = targets_.insert(block_key(move.object, move.in_b)).second;
    if (!is_first_for_target) return;
    shifts_.insert(shift_of(move));
    moved_.push_back(move);
  }

  const Match& match_;
  // Blocks go by their allocation in A.
  std::vector<BlockVote> votes_;
  std::unordered_map<uint64_t, size_t> vote_of_;
  std::unordered_map<uint64_t, uint64_t> uses_;
  std::unordered_set<uint64_t> in_place_, targets_, shifts_;
  std::vector<MovedBlock> moved_;
};

}  // namespace

// Calls with no equal anywhere in the other run. Unlike the number of differences, it takes no alignment to find.
uint64_t Match::count_unequalled() const {
  std::unordered_map<Key, int64_t> surplus;
  for (const MatchSide* side : {&a, &b}) {
    const MatchSide& other = side == &a ? b : a;
    for (ItemIndex item = 0; item < side->partner.size(); ++item) {
      const ItemIndex partner = side->partner[item];
      if (partner == no_item || key(*side, item) != key(other, partner))
        surplus[key(*side, item)] += side == &a ? 1 : -1;
    }
  }
  uint64_t count = 0;
  for (const auto& [key, calls] : surplus) count += std::abs(calls);
  return count;
}

std::optional<uint32_t> Match::block_in_a(ObjectId object_of_b, uint32_t block) const {
  const auto found = block_in_a_.find(block_key(b.object_partner[object_of_b], block));
  return found == block_in_a_.end() ? std::nullopt : std::optional(found->second);
}

void Match::set_moved_blocks(std::vector<MovedBlock> moves) {
  moved_blocks = std::move(moves);
  block_in_a_.clear();
  for (const MovedBlock& move : moved_blocks) block_in_a_[block_key(move.object, move.in_b)] = move.in_a;
  // Whatever else lies in B where such a block lay in A is another.
  for (const MovedBlock& move : moved_blocks) block_in_a_.try_emplace(block_key(move.object, move.in_a), only_in_b);
  offsets_count_ = true;
  renew_keys();
}

bool Match::find_moved_blocks() {
  const uint64_t in_place = count_unequalled();
  if (in_place == 0) return false;
  offsets_count_ = false;
  renew_keys();
  if (count_unequalled() == in_place) {
    set_moved_blocks({});
    return false;
  }
  match_calls();
  set_moved_blocks(BlockVotes(*this).moved_blocks());
  if (!moved_blocks.empty() && count_unequalled() >= in_place) set_moved_blocks({});
  return true;
}

}  // namespace cudump::diff
