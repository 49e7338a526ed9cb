#include "analysis/check/rule.h"

namespace cudump::check {
namespace {

class OutOfBounds final : public Rule {
 public:
  using Rule::Rule;

  void meet(const Operation& operation, const Occasion& occasion) override {
    const Range& range = operation.range;
    if (!operation.touches_range() || range.bytes() == 0 || range.base == 0) return;
    const Allocation* allocation = occasion.target.allocation;
    // What is mapped may change before a graph runs.
    if (allocation && allocation->allocator == Allocator::reserved) return judge_mappings(operation, occasion);
    if (!occasion.asked) return;
    if (range.side == Range::Side::array) return judge_array(operation, occasion);
    if (!allocation) return judge_stray(operation, occasion);
    const uint64_t end = occasion.target.origin + allocation->size;
    // The memory behind a registered range is the program's own.
    if (allocation->ended() || !allocation->size_known || allocation->allocator == Allocator::registered ||
        range.end() <= end)
      return;
    report(operation, occasion,
           fmt::format("{} {} past the end of {}", verb_text(operation), bytes_text(range.end() - end),
                       allocation_text(*allocation)),
           {{"allocated here", allocation->made_by}});
  }

 private:
  void judge_mappings(const Operation& operation, const Occasion& occasion) {
    if (!occasion.runs && occasion.call.succeeded()) return;
    const auto [address, mapping] = memory().first_unmapped(operation.range.begin(), operation.range.end());
    if (address == operation.range.end() || mapping) return;
    report(operation, occasion,
           fmt::format("{} addresses of {} at which nothing is mapped", verb_text(operation),
                       allocation_text(*occasion.target.allocation)),
           {{"reserved here", occasion.target.allocation->made_by}});
  }

  void judge_stray(const Operation& operation, const Occasion& occasion) {
    const Range& range = operation.range;
    if (range.side == Range::Side::host) return;
    const auto [entered, origin] = memory().target_of(range.end() - 1);
    if (entered && !entered->ended() && !entered->is_on_host() && origin > range.begin())
      report(operation, occasion,
             fmt::format("{} {} before the start of {}", verb_text(operation), bytes_text(origin - range.begin()),
                         allocation_text(*entered)),
             {{"allocated here", entered->made_by}});
    // The driver may know memory that the trace does not, such as a kernel's heap.
    else if (range.side == Range::Side::device && was_refused(occasion.call))
      report(operation, occasion, fmt::format("{} a device address that is in no allocation", verb_text(operation)));
  }

  void judge_array(const Operation& operation, const Occasion& occasion) {
    const model::Array* array = memory().array(operation.object);
    if (!array) return;
    const Range& range = operation.range;
    const model::Handle* handle = handles().find(operation.object);
    const auto judge = [&](uint64_t start, uint64_t length, uint64_t limit, std::string_view unit) {
      if (start <= limit && length <= limit - start) return;
      report(
          operation, occasion,
          fmt::format("{} {} {} from {} on, where the array has {}", verb_text(operation), length, unit, start, limit),
          {{"created here", handle ? handle->made_by : 0}});
    };
    if (array->element == 0) return;
    // The copies that take one offset count through the rows.
    const bool is_flat = range.rows == 1 && range.y == 0 && !operation.has_rows;
    judge(range.x, range.width, array->width * array->element * (is_flat ? array->rows : 1),
          is_flat ? "bytes" : "bytes of a row");
    judge(range.y, range.rows, array->rows, "rows");
    judge(range.z, range.layers, array->layers, "layers");
  }
};

}  // namespace

const RuleKind out_of_bounds{"out-of-bounds", "A copy or memset outside its allocation or array", Needs::all_so_far,
                             make<OutOfBounds>};

}  // namespace cudump::check
