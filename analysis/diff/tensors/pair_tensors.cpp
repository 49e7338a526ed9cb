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
        compare_calls(item, match_.a.process.tensor_calls.uses_of(*one), match_.b.process.tensor_calls.uses_of(*other));
    }
  }

 private:
  // Both lists are in the order of the call's values, but a stale word may be in only one.
  void compare_calls(ItemIndex item, const TensorCalls::Uses in_a, const TensorCalls::Uses in_b) {
    const auto are_partners = [&](size_t at_a, size_t at_b) {
      return partner_in_b_[in_a.tensor(at_a)] == in_b.tensor(at_b);
    };
    if (in_a.pattern.hash == in_b.pattern.hash && in_a.size() == in_b.size()) {
      for (size_t at = 0, count = in_a.size(); at < count; ++at)
        if (!are_partners(at, at)) compare_uses(item, in_a.pattern.kernel, in_a[at], in_b[at]);
      return;
    }
    for (size_t at_a = 0, next_b = 0; at_a < in_a.size(); ++at_a) {
      size_t at_b = next_b;
      while (at_b < in_b.size() && in_b.places[at_b].position != in_a.places[at_a].position) ++at_b;
      if (at_b == in_b.size()) continue;
      next_b = at_b + 1;
      if (!are_partners(at_a, at_b) || in_a.places[at_a].within != in_b.places[at_b].within)
        compare_uses(item, in_a.pattern.kernel, in_a[at_a], in_b[at_b]);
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
