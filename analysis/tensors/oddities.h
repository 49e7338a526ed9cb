// Under `run --find-nan`: follows NaNs and infinities from tensor to tensor, back to the call that made the first.
#pragma once

#include "analysis/tensors/element_type.h"
#include "analysis/tensors/kernel_pointers.h"
#include "analysis/tensors/tensors.h"
#include "trace/read/scan_reader.h"

namespace cudump::model {

// A call that brought such values into being.
struct OdditySource {
  uint64_t seq;
  uint32_t thread;
  const Kernel* kernel;  // none for a copy, a memset or a graph
  bool is_copy;
  ScanSums::Oddity oddity;
  std::string_view type;
  bool is_given;            // in a parameter or by the host, and so perhaps on purpose
  bool had_masks;           // among its inputs
  bool is_sure = false;     // The bits are known to be floating-point numbers.
  bool has_spread = false;  // into another call's NaN, or to the host
  uint64_t tensor_size = 0;
  uint32_t tensor_stack = 0;

  bool is_mask() const { return is_given && oddity == ScanSums::negative_infinity; }
  // Programs fill tensors with all three on purpose, and take the logarithm of a mask.
  bool matters() const { return has_spread || (!is_given && oddity != ScanSums::negative_infinity); }
};

class Oddities {
 public:
  // What is known of the call in hand.
  struct Work {
    const Kernel* kernel = nullptr;
    uint64_t copied_bytes = 0;
  };

  Oddities(Run& run, const Process& process, const Tensors& tensors)
      : scans_(run, process), pointers_(run), tensors_(tensors) {}

  // For each call, in order.
  void follow(const Call& call, Work work);
  // The earliest that matters, and of those a sure one if there is any.
  const OdditySource* first() const;

 private:
  using Source = std::shared_ptr<OdditySource>;
  struct Seen {
    ScanSums sums{};
    Source source;
    // As which type it gained the source's values, and how many it had without them: stale bytes have some.
    ElementType type;
    std::array<uint64_t, ScanSums::oddities> stale{};
    // Of values that may be stale, or the lower halves of floats. It is believed once a later call makes more of them.
    Source faint_source;
  };
  // A tensor of the call in hand that holds an oddity.
  struct Reached {
    const Scan& scan;
    Seen& seen;
    ElementType type;
    ScanSums before;
    std::optional<ScanSums::Oddity> gained = {}, gained_faintly = {};
    bool may_be_source = false;  // of what it has gained faintly

    // Its first call has left its block as it was, as when each step puts the same infinity in the same place.
    bool is_rewritten() const { return scan.has(Scan::is_new) && scan.sums.hash == before.hash; }
  };

  std::vector<Reached> compare(const std::vector<Scan>& scans);
  static void find_gains(Reached& reached);
  bool is_used(const Scan& scan);
  Source inherited_by(const std::vector<Reached>& all);
  Source faint_source_among(const Call& call, const std::vector<Reached>& all);
  Source make_source(const Call& call, const Reached& reached, ScanSums::Oddity oddity, bool had_masks) const;
  void gain(const Call& call, const Reached& reached, const Source& inherited);
  void weigh(const Reached& reached, bool is_fetched);
  void note_check(const Call& call);
  bool is_expected(const OdditySource& source) const;

  ScanReader scans_;
  KernelPointers pointers_;
  const Tensors& tensors_;
  Work work_;
  std::unordered_map<uint64_t, Seen> seen_;  // by address
  // The first that matters of each kernel and thread, sure or not.
  std::map<std::tuple<const Kernel*, uint32_t, bool>, Source> candidates_;
  // The last launch that looked for overflow.
  uint64_t checked_at_ = 0;
  uint32_t checking_thread_ = 0;
  std::pair<uint64_t, uint64_t> overflowed_{};  // from the first overflow of a pass to its check
};

}  // namespace cudump::model
