#include "analysis/diff/tensors/pair_tensors.h"

#include <algorithm>

#include "analysis/tensors/kernel_pointers.h"

namespace cudump::diff {
namespace {

// Finds the tensors of calls, which are mostly asked for in order.
class UseFinder {
 public:
  explicit UseFinder(const SideProcess& process) : process_(process), calls_(process.tensor_calls) {}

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

  std::span<const TensorUse> uses_of(const TensorCall& call) const {
    const size_t first = &call == calls_.data() ? 0 : (&call - 1)->uses_end;
    return std::span(process_.tensor_uses).subspan(first, call.uses_end - first);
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
        compare_calls(item, one->kernel, in_a.uses_of(*one), in_b.uses_of(*other));
    }
  }

 private:
  // Both lists are in the order of the call's values, but a stale word may be in only one.
  void compare_calls(ItemIndex item, const Kernel* kernel, std::span<const TensorUse> in_a,
                     std::span<const TensorUse> in_b) {
    for (const TensorUse& one : in_a) {
      const auto other = std::ranges::find(in_b, one.position, &TensorUse::position);
      if (other == in_b.end()) continue;
      compare_uses(item, kernel, one, *other);
      in_b = {other + 1, in_b.end()};
    }
  }

  void compare_uses(ItemIndex item, const Kernel* kernel, const TensorUse& one, const TensorUse& other) {
    uint32_t &in_b = partner_in_b_[one.tensor], &in_a = match_.tensor_in_a[other.tensor];
    if (in_b == other.tensor && one.within == other.within) return;
    const model::Pointer pointer{.parameter = one.parameter, .typed = one.typed != 0, .offset = one.offset};
    if (in_b == 0 && in_a == 0) {
      if ((one.is_new == 0 || other.is_new == 0) && !pointers_.is_declared(kernel, pointer)) return;
      in_b = other.tensor;
      in_a = one.tensor;
      if (one.within == other.within) return;
    }
    if (pointers_.is_used(kernel, pointer)) match_.other_tensors[item].push_back(one.position);
  }

  Match& match_;
  model::KernelPointers pointers_;
  std::vector<uint32_t> partner_in_b_;
};

}  // namespace

void pair_tensors(Match& match, const Run& run_a) { TensorPairer(match, run_a).run(); }

}  // namespace cudump::diff
