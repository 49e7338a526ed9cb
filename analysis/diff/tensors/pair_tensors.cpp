#include "analysis/diff/tensors/pair_tensors.h"

#include <algorithm>

#include "analysis/tensors/kernel_pointers.h"

namespace cudump::diff {
namespace {

using TensorCall = TensorCalls::Entry;

// Finds the tensors of calls, which are mostly asked for in order.
class UseFinder {
 public:
  explicit UseFinder(const SideProcess& process) : process_(process), calls_(process.tensor_calls.calls) {}

  // Nothing if the call has none.
  const TensorCall* find(ItemIndex item) {
    const uint32_t seq = process_.items[item].seq;
    const bool is_near =
        next_ < calls_.size() && calls_[next_].seq >= seq && (next_ == 0 || calls_[next_ - 1].seq < seq);
    if (!is_near) next_ = std::ranges::lower_bound(calls_, seq, {}, &TensorCall::seq) - calls_.begin();
    if (next_ == calls_.size() || calls_[next_].seq != seq) return nullptr;
    ++next_;
    return &calls_[next_ - 1];
  }

 private:
  const SideProcess& process_;
  const std::vector<TensorCall>& calls_;
  size_t next_ = 0;
};

class TensorPairer {
 public:
  TensorPairer(Match& match, const Run& run_a) : match_(match), pointers_(run_a) {
    partner_in_b_.resize(match.a.process.tensors + 1);
    match.tensor_in_a.assign(match.b.process.tensors + 1, 0);
  }

  void run() {
    UseFinder in_a(match_.a.process), in_b(match_.b.process);
    for (ItemIndex item = 0; item < match_.a.partner.size(); ++item) {
      const ItemIndex partner = match_.a.partner[item];
      const TensorCall* const one = partner == no_item ? nullptr : in_a.find(item);
      const TensorCall* const other = one ? in_b.find(partner) : nullptr;
      if (other && match_.a.process.form_of(item).subject == match_.b.process.form_of(partner).subject)
        compare_calls(item, *one, *other);
    }
  }

 private:
  // Both lists are in the order of the call's values, but a stale word may be in only one.
  void compare_calls(ItemIndex item, const TensorCall& one, const TensorCall& other) {
    const TensorCalls &of_a = match_.a.process.tensor_calls, &of_b = match_.b.process.tensor_calls;
    const std::span<const TensorUse::Place> in_a = of_a.places_of(one), in_b = of_b.places_of(other);
    const uint32_t *tensor_a = &of_a.tensors[one.first_tensor], *const tensors_b = &of_b.tensors[other.first_tensor];
    auto next_b = in_b.begin();
    for (const TensorUse::Place& place_a : in_a) {
      const TensorUse use_a = TensorCalls::use_of(*std::exchange(tensor_a, tensor_a + 1), place_a);
      auto place_b = next_b;
      while (place_b != in_b.end() && place_b->position != place_a.position) ++place_b;
      if (place_b == in_b.end()) continue;
      next_b = place_b + 1;
      const TensorUse use_b = TensorCalls::use_of(tensors_b[place_b - in_b.begin()], *place_b);
      if (partner_in_b_[use_a.tensor] != use_b.tensor || place_a.within != place_b->within)
        compare_uses(item, of_a.patterns[one.pattern].kernel, use_a, use_b);
    }
  }

  void compare_uses(ItemIndex item, const Kernel* kernel, const TensorUse& one, const TensorUse& other) {
    uint32_t &in_b = partner_in_b_[one.tensor], &in_a = match_.tensor_in_a[other.tensor];
    const model::Pointer pointer{
        .parameter = one.place.parameter, .typed = one.place.typed, .offset = one.place.offset};
    if (in_b == 0 && in_a == 0) {
      if ((!one.is_new || !other.is_new) && !pointers_.is_declared(kernel, pointer)) return;
      in_b = other.tensor;
      in_a = one.tensor;
      if (one.place.within == other.place.within) return;
    }
    if (pointers_.is_used(kernel, pointer)) match_.other_tensors[item].push_back(one.place.position);
  }

  Match& match_;
  model::KernelPointers pointers_;
  std::vector<uint32_t> partner_in_b_;
};

}  // namespace

void pair_tensors(Match& match, const Run& run_a) { TensorPairer(match, run_a).run(); }

}  // namespace cudump::diff
