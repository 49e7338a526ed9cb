// Races in which a kernel has a part, or in which a block is handed out again. `race` has those between two copies.
#include <algorithm>
#include <unordered_set>

#include "analysis/check/byte_ranges.h"
#include "analysis/check/rule.h"
#include "analysis/tensors/kernel_pointers.h"
#include "trace/calls/python_stack.h"

namespace cudump::check {
namespace {

using Way = model::Signature::Way;

struct Use {
  model::Stamp stamp;
  uint64_t seq, launched_by;  // the second if it is in a graph
  model::Tensor tensor;
  const Kernel* kernel;
  model::Pointer pointer;  // For a copy, the address is where it begins.
  uint64_t end;            // of what it surely touches: of a kernel, only the first byte is known
  Way way;
  bool is_launch;
  bool is_first;          // It is taken to write because nothing else has.
  bool is_on_birth_line;  // The line that launches the kernel has made the tensor.
};

// What one timeline has done in one allocation, the latest last.
struct Trail {
  model::Timeline timeline;
  std::vector<Use> writes = {}, others = {};
  size_t tidy_at = 0;
};

bool covers_tensor(const Use& copy) {
  const uint64_t rest = copy.tensor.end() - std::min(copy.end, copy.tensor.end());
  return copy.pointer.address == copy.tensor.address &&
         rest < std::min(most_slack_in(copy.tensor.size), std::max<uint64_t>(copy.tensor.size / 2, 512));
}

// Of two uses of one tensor. A kernel that is given the start of a tensor may index any part of it.
bool touch_same_bytes(const Use& one, const Use& other) {
  if (one.is_launch && other.is_launch) return one.pointer.address == other.pointer.address;
  const Use &launch = one.is_launch ? one : other, &copy = one.is_launch ? other : one;
  const bool starts_inside = launch.pointer.address >= copy.pointer.address && launch.pointer.address < copy.end;
  return starts_inside && (covers_tensor(copy) || launch.pointer.address != launch.tensor.address);
}

std::string doing_text(const Use& use) {
  const std::string_view verb = use.way == Way::reads ? "reads" : use.way == Way::writes ? "writes" : "uses";
  return use.is_launch ? fmt::format("{} {}", short_kernel_text(use.kernel), verb) : std::string(verb);
}

std::string noun_text(const Use& use) {
  return use.is_launch ? short_kernel_text(use.kernel) : use.way == Way::reads ? "a copy out of it" : "a write into it";
}

class TensorRace final : public Rule {
 public:
  using Rule::Rule;

  void meet(const Operation& operation, const Occasion& occasion) override {
    if (!tensors().is_followed()) return;
    if (!occasion.runs && occasion.call.succeeded()) births_at_node_[operation.seq] = tensors().births();
    if (!occasion.stamp) return;
    if (operation.verb == Verb::launches) meet_launch(operation, occasion);
    if (operation.touches_range() && !operation.signal) meet_copy(operation, occasion);
  }

  void ends(ObjectId id, const model::Life&, Verb) override { trails_.erase(id); }

 private:
  bool is_spared(ObjectId allocation) const { return setting_.scout && setting_.scout->spares(allocation); }

  // A graph keeps addresses, which by now may be those of other tensors.
  const model::Tensor* tensor_at(uint64_t address, const Operation& operation, const Occasion& occasion) {
    const model::Tensor* const tensor = tensors().alive_at(address);
    return tensor && (occasion.asked || tensor->number <= births_at_node_[operation.seq]) ? tensor : nullptr;
  }

  static Use use_of(const model::Tensor& tensor, const Operation& operation, const Occasion& occasion) {
    return {*occasion.stamp, operation.seq, occasion.asked ? 0 : occasion.call.seq, tensor, operation.kernel};
  }

  void meet_launch(const Operation& launch, const Occasion& occasion) {
    const auto is_kept = [&](const model::Pointer& pointer) { return !is_spared(pointer.object); };
    if (std::ranges::any_of(launch.pointers, is_kept)) add_uses(launch, occasion);
    // A kernel can also reach a tensor through a pointer in memory.
    births_at_launch_ = tensors().births();
    copied_into_.clear();
  }

  void add_uses(const Operation& launch, const Occasion& occasion) {
    const model::Signature* const signature = launch.kernel ? &pointers_.signature_of(*launch.kernel) : nullptr;
    const uint64_t python_stack = occasion.call.tag(python_tag);
    for (const model::Pointer& pointer : launch.pointers) {
      if (is_spared(pointer.object)) continue;
      const model::Tensor* const tensor = tensor_at(pointer.address, launch, occasion);
      if (!tensor) continue;
      Use use = use_of(*tensor, launch, occasion);
      use.pointer = pointer;
      use.end = pointer.address + 1;
      use.way = signature ? signature->way_of(pointer.parameter, pointer.offset) : Way::unknown;
      use.is_launch = true;
      use.is_first = occasion.asked && use.way == Way::unknown && is_unwritten(*tensor);
      use.is_on_birth_line = python_stack != 0 && tensor->born_stack == python_stack;
      if (use.is_first) use.way = Way::writes;
      add_use(use, pointer.object, occasion);
    }
  }

  void meet_copy(const Operation& copy, const Occasion& occasion) {
    const Allocation* const allocation = occasion.target.allocation;
    const bool is_in_tensors = allocation && allocation->holds_tensors && copy.range.bytes() != 0;
    if (!is_in_tensors || is_spared(allocation->id)) return;
    const model::Tensor* const tensor = tensor_at(copy.range.begin(), copy, occasion);
    if (!tensor) return;
    Use use = use_of(*tensor, copy, occasion);
    use.pointer = {.address = copy.range.begin(), .typed = true};
    // Of a pitched copy, only the first row is sure to be in one piece.
    use.end = is_contiguous(copy.range) ? copy.range.end() : copy.range.begin() + copy.range.width;
    use.way = copy.verb == Verb::reads ? Way::reads : Way::writes;
    if (use.way == Way::writes && is_unwritten(*tensor)) copied_into_.insert(tensor->number);
    add_use(use, allocation->id, occasion);
  }

  bool is_unwritten(const model::Tensor& tensor) const {
    return tensor.number > births_at_launch_ && !copied_into_.contains(tensor.number);
  }

  void add_use(const Use& use, ObjectId allocation, const Occasion& occasion) {
    const model::Timeline timeline = use.stamp.timeline;
    std::vector<Trail>& trails = trails_[allocation];
    if (trails.size() != 1 || trails.front().timeline != timeline) {
      std::erase_if(trails, [&](const Trail& trail) { return order().is_done(order().latest(trail.timeline)); });
      if (!order().is_blind(timeline)) look_for_rival(use, trails, occasion);
    }
    const auto found = std::ranges::find(trails, timeline, &Trail::timeline);
    Trail& own = found == trails.end() ? trails.emplace_back(Trail{timeline}) : *found;
    std::vector<Use>& uses = use.way == Way::writes ? own.writes : own.others;
    if (!uses.empty() && order().is_done(uses.back().stamp)) uses.clear();
    uses.push_back(use);
    if (own.writes.size() + own.others.size() > own.tidy_at) tidy(own);
  }

  // Keeps of each use only its latest repeat, so that a stream that nothing waits for takes no more and more room.
  void tidy(Trail& trail) const {
    constexpr size_t least_growth = 4096;
    for (std::vector<Use>* uses : {&trail.writes, &trail.others}) {
      std::unordered_set<uint64_t> seen;
      std::ranges::reverse(*uses);
      std::erase_if(*uses, [&](const Use& use) {
        const uint64_t site = reinterpret_cast<uintptr_t>(use.kernel) + mix(use.pointer.parameter, use.pointer.offset);
        return order().is_done(use.stamp) || !seen.insert(mix(mix(site, use.pointer.address), use.end)).second;
      });
      std::ranges::reverse(*uses);
    }
    trail.tidy_at = 2 * (trail.writes.size() + trail.others.size()) + least_growth;
  }

  void look_for_rival(const Use& use, const std::vector<Trail>& trails, const Occasion& occasion) {
    const Use* unsure = nullptr;
    for (const Trail& trail : trails) {
      for (const std::vector<Use>* uses : {&trail.writes, &trail.others}) {
        for (size_t count = uses->size(); count != 0; --count) {
          const Use& earlier = (*uses)[count - 1];
          if (order().precedes(earlier.stamp, use.stamp.timeline)) break;
          if (!may_race(earlier, use)) continue;
          if (surely_race(earlier, use)) return complain(earlier, use, occasion, true);
          if (!unsure) unsure = &earlier;
        }
      }
    }
    if (unsure) complain(*unsure, use, occasion, false);
  }

  static bool may_race(const Use& earlier, const Use& later) {
    if (earlier.tensor.number != later.tensor.number)
      return earlier.tensor.address < later.tensor.end() && later.tensor.address < earlier.tensor.end();
    const bool only_read = earlier.way == Way::reads && later.way == Way::reads;
    return !only_read && (earlier.is_launch || later.is_launch) && touch_same_bytes(earlier, later);
  }

  bool surely_race(const Use& earlier, const Use& later) {
    const bool is_reuse = earlier.tensor.number != later.tensor.number;
    const auto is_real = [&](const Use& use) {
      return (use.is_first && use.is_on_birth_line) || pointers_.is_used(use.kernel, use.pointer);
    };
    // A library may spread one operation over streams of its own, and hand each all of a workspace.
    const bool is_one_operation = earlier.is_first && earlier.is_on_birth_line && later.is_on_birth_line;
    const bool has_write = (earlier.way == Way::writes && !is_one_operation) || later.way == Way::writes;
    return (is_reuse || has_write) && is_real(earlier) && is_real(later);
  }

  void complain(const Use& earlier, const Use& later, const Occasion& occasion, bool is_sure) {
    const bool is_reuse = earlier.tensor.number != later.tensor.number;
    constexpr std::string_view
        reuse = "{} a new tensor in the block of a freed one, which {} on another stream may still use",
        race = "{} a tensor, and nothing orders that after {} on another stream";
    Finding found = finding(occasion.call.seq, is_reuse ? fmt::format(reuse, doing_text(later), noun_text(earlier))
                                                        : fmt::format(race, doing_text(later), noun_text(earlier)));
    found.certain = is_sure;
    if (is_reuse)
      found.tensors.push_back({"the freed tensor was made", earlier.tensor.size, earlier.tensor.born_stack});
    found.tensors.push_back(
        {is_reuse ? "the new tensor was made" : "the tensor was made", later.tensor.size, later.tensor.born_stack});
    found.advice = is_reuse ? "Before the tensor is freed, call its record_stream with each other stream that uses it."
                            : "Have this stream wait for the other first, as with wait_stream or an event.";
    add_finding(occasion.call, std::move(found),
                {{"put into the graph here", later.launched_by == 0 ? 0 : later.seq},
                 {"races with this", earlier.seq},
                 {"whose graph was launched here", earlier.launched_by}});
  }

  model::KernelPointers pointers_{setting_.run};
  model::ObjectTable<std::vector<Trail>> trails_;  // by allocation
  uint64_t births_at_launch_ = 0;
  std::unordered_set<uint64_t> copied_into_;               // tensors that were born since that launch
  std::unordered_map<uint64_t, uint64_t> births_at_node_;  // by seq
};

}  // namespace

const RuleKind tensor_race{
    "tensor-race",     "Two streams use a tensor, or a block that was handed out again, and nothing orders them",
    Needs::all_so_far, make<TensorRace>,
    Asked::always,     false,
    has_tensors};

}  // namespace cudump::check
