#include "analysis/check/byte_ranges.h"
#include "analysis/check/rule.h"

namespace cudump::check {
namespace {

// Nothing but device work can write these.
constexpr Allocators watched{Allocator::plain, Allocator::pitched, Allocator::stream_ordered,
                             Allocator::pool,  Allocator::graph,   Allocator::reserved};

// A kernel can write what its parameters point to. It can also find a pointer in data from the host, which the trace
// does not hold: a copy after that is only "possibly" of unwritten memory.
class UnwrittenCopy final : public Rule {
 public:
  using Rule::Rule;

  void before(const Call& call) override {
    if (!call.function->raw) return;
    for (const Value& word : call.arguments) give_up(word.bits);
    // Without a declaration, it may be a new way to launch or copy.
    if (!call.function->name.starts_with('{')) exposed_until_ = ++moment_;
  }

  void meet(const Operation& operation, const Occasion& occasion) override {
    if (operation.keeps_address) give_up(operation.range.base);
    if (!occasion.runs) return;
    ++moment_;
    const Allocation* allocation = occasion.target.allocation;
    if (operation.verb == Verb::allocates && allocation) {
      if (watched.has(allocation->allocator)) unwritten_[allocation->id] = {moment_};
    } else if (operation.verb == Verb::launches) {
      for (const model::Pointer& pointer : operation.pointers)
        if (!occasion.asked || unwritten_.find(pointer.object)) give_up(pointer.address);
      if (!operation.parameters_known) exposed_until_ = moment_;
      const bool reads_host_freely = memory().is_any_open_to_host() || has_foreign_pointer(operation);
      findable_until_ = reads_host_freely ? moment_ : std::max(findable_until_, last_upload_);
    } else if (operation.touches_range() && operation.range.side != Range::Side::array) {
      if (operation.signal || (operation.verb == Verb::reads && (!allocation || allocation->is_on_host())))
        last_upload_ = moment_;
      const Touch touch = Touch::of(operation, occasion, memory());
      Written* state = unwritten_.find(touch.object);
      if (!allocation || !state) return;
      if (operation.verb == Verb::writes) return write(*state, touch, *allocation);
      if (operation.copy && !allocation->shared && allocation->home == model::Home::device)
        judge(*state, touch.range, operation, occasion);
    }
  }

  void ends(ObjectId id, const model::Life&, Verb) override { unwritten_.erase(id); }

 private:
  struct Written {
    uint64_t made_at = 0;
    Stretches<bool> written;
  };

  // On some systems a kernel can read all of the host's memory.
  bool has_foreign_pointer(const Operation& launch) const {
    return !unwritten_.empty() && std::ranges::any_of(launch.pointers, [&](const model::Pointer& pointer) {
      return pointer.typed && objects().memory(pointer.address).object == 0;
    });
  }

  void give_up(uint64_t address) {
    if (unwritten_.empty()) return;
    unwritten_.erase(objects().memory(address).object);
  }

  void write(Written& state, const Touch& touch, const Allocation& allocation) {
    bool whole = false;
    const auto add = [&](uint64_t begin, uint64_t end) {
      state.written.sift(begin - std::min<uint64_t>(begin, 1), end + 1, [&](uint64_t from, uint64_t to, bool) {
        begin = std::min(begin, from);
        end = std::max(end, to);
        return false;
      });
      state.written.assign(begin, end, true);
      whole = begin == 0 && end >= allocation.size;
      return true;
    };
    if (!for_each_stretch(touch.range, add)) add(touch.range.begin(), touch.range.end());
    // A write through adjacent reservations goes on in the next one.
    if (allocation.allocator == Allocator::reserved && touch.range.end() > allocation.size)
      give_up(allocation.address + allocation.size);
    if (whole) unwritten_.erase(touch.object);
  }

  void judge(Written& state, const Range& range, const Operation& operation, const Occasion& occasion) {
    const bool kernels_may_know = findable_until_ > state.made_at;
    if (exposed_until_ > state.made_at || kernels_may_know == is_certain()) return;
    const Allocation& allocation = *occasion.target.allocation;
    uint64_t missing = 0;
    for_each_stretch(range, [&](uint64_t begin, uint64_t end) {
      end = std::min(end, allocation.size);
      if (begin >= end) return false;
      missing += end - begin;
      state.written.sift(begin, end, [&](uint64_t from, uint64_t to, bool) {
        missing -= std::min(to, end) - std::max(from, begin);
        return true;
      });
      return true;
    });
    if (missing == 0) return;
    report(operation, occasion,
           fmt::format("copies {} out of {} that {}", bytes_text(missing), allocation_text(allocation),
                       is_certain() ? "nothing has written"
                                    : "nothing has written, unless a kernel found its address in memory"),
           {{"allocated here", allocation.made_by}});
  }

  model::ObjectTable<Written> unwritten_;  // not wholly written, and given to no kernel
  uint64_t moment_ = 0, last_upload_ = 0;
  // Allocations from before these moments may be known to a kernel: through memory, or through unrecorded parameters.
  uint64_t findable_until_ = 0, exposed_until_ = 0;
};

}  // namespace

const RuleKind unwritten_copy{"unwritten-copy",  "A copy out of device memory that nothing could have written",
                              Needs::all_so_far, make<UnwrittenCopy>,
                              Asked::always,     false};
const RuleKind possibly_unwritten_copy{
    "possibly-unwritten-copy", "The same, unless a kernel followed a pointer in memory",
    Needs::all_so_far,         make<UnwrittenCopy>,
    Asked::with_possible,      false};

}  // namespace cudump::check
