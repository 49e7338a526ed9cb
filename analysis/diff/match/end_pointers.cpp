// A pointer to the end of an allocation reads as one to the next, in a run where the two happen to abut.
#include "analysis/diff/match/match.h"

namespace cudump::diff {
namespace {

// `end` is the end of an allocation, and in the other run `start` begins where that one's partner ends.
bool stands_for_end(const MatchSide& of_start, Reference start, const MatchSide& of_end, Reference end) {
  const ObjectTracker::Extent own = of_start.process.objects[start.object].memory;
  const ObjectTracker::Extent before = of_start.process.objects[of_end.object_partner[end.object]].memory;
  const bool is_end = before.size != 0 && end.block * block_alignment == before.size;
  return is_end && start.block == 0 && own.address == before.address + before.size;
}

}  // namespace

void Match::pardon_end_pointers() {
  for (ItemIndex item = 0; item < a.partner.size(); ++item) {
    const ItemIndex partner = a.partner[item];
    if (partner == no_item || key(a, item) == key(b, partner)) continue;
    const Form& form = a.process.form_of(item);
    const Form& other_form = b.process.form_of(partner);
    // To free the next allocation is another thing.
    if (form.shape != other_form.shape || form.subject != other_form.subject || traits_of(form).role != Role::launch)
      continue;
    bool is_alike = true;
    for_each_reference_pair(item, partner, [&](Reference one, Reference other) {
      is_alike &= meaning(a, form, one) == meaning(b, form, other) || stands_for_end(a, one, b, other) ||
                  stands_for_end(b, other, a, one);
    });
    if (is_alike) pardons[item] = Pardon::abutting_memory;
  }
}

}  // namespace cudump::diff
