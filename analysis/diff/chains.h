// Most calls are queries, in rows that both runs have alike. Each row is one item, a chain, until it turns out to
// differ.
#pragma once

#include "analysis/calls/memo.h"
#include "analysis/diff/match/match.h"

namespace cudump::diff {

// Gathers the queries that one thread makes with no other call between.
class ChainMaker {
 public:
  explicit ChainMaker(Subjects& subjects) : subject_(subjects.add_chain()) {}

  bool is_continued_by(uint64_t seq) const { return seq == first_seq_ + count_ && count_ < members_.size(); }
  // The first of a chain, or one that continues it.
  void add(uint32_t form, uint64_t seq) {
    first_seq_ = seq - count_;
    append(form);
  }
  // For the very next call. False if the chain is full.
  bool append(uint32_t form) {
    if (count_ == members_.size()) return false;
    members_[count_] = form;
    ++count_;
    return true;
  }
  bool empty() const { return count_ == 0; }
  // The item for what has been gathered.
  Item take(SideProcess& process);

 private:
  uint32_t add_form(SideProcess& process, std::span<const uint32_t> members) const;

  uint32_t subject_;
  std::array<uint32_t, 64> members_{};
  size_t count_ = 0;
  uint64_t first_seq_ = 0;
  Memo<uint32_t> forms_;  // by a hash of the process and the members
};

// For each process, which of its items to put back as single calls.
using ChainsToUndo = std::map<const SideProcess*, std::vector<bool>>;

// Adds the chains that have no equal opposite them.
void find_unequal_chains(const Match& match, ChainsToUndo& found);
// With no choice, it undoes them all. Matches of the process are then out of date.
void undo_chains(SideProcess& process, const std::vector<bool>* chosen);

}  // namespace cudump::diff
