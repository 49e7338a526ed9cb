// From the leaves of a call to its form.
#pragma once

#include "analysis/diff/side.h"

namespace cudump::diff {

// Sums can be made part by part, and no leaf waits for the one before.
struct LeafSums {
  uint64_t shape = 0, opaque = 0;  // as in a Form and an Item
  std::vector<Reference> references;

  void restart(uint64_t name_hash) {
    shape = name_hash;
    opaque = 0;
    references.clear();
  }

  void add(std::span<const Leaf> leaves) {
    uint64_t of_all = 0, of_opaque = 0;
    for (const Leaf& leaf : leaves) {
      // Its position keeps their order.
      const uint64_t hash = leaf.object == 0 ? mix(leaf.position, leaf.value) : add_reference(leaf);
      of_all += hash;
      of_opaque += hash * leaf.opaque;
    }
    shape += of_all - of_opaque;
    opaque += of_opaque;
  }

 private:
  // Gives a hash of what the reference does not say.
  uint64_t add_reference(const Leaf& leaf) {
    const uint64_t block_offset = leaf.value & block_offset_mask;
    references.push_back({leaf.object, leaf.opaque, static_cast<uint32_t>(block_offset / block_alignment), false});
    return mix(leaf.position ^ uint64_t{1} << 63, leaf.opaque ? leaf.value : leaf.value - block_offset);
  }
};

class FormMaker {
 public:
  FormMaker(Subjects& subjects, CallFilter filter) : subjects_(subjects), filter_(std::move(filter)) {}

  // For the call that has just been flattened. It is added to the process, unless a recent call had it too.
  uint32_t form_of(const Call& call, const Flattener& flattened, const LeafSums& sums, SideProcess& process);

 private:
  uint32_t subject_of(const Call& call, const Flattener& flattened);

  Subjects& subjects_;
  CallFilter filter_;
  std::unordered_map<uint64_t, uint32_t> subject_ids_;
  Memo<uint32_t, 1 << 14> forms_;
  Memo<uint32_t> number_sets_;
};

}  // namespace cudump::diff
