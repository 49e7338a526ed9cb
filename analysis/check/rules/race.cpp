#include <algorithm>

#include "analysis/check/byte_ranges.h"
#include "analysis/check/rule.h"

namespace cudump::check {
namespace {

// For one object and timeline. Older ones are forgotten.
constexpr size_t most_pitched = 256;

struct Access {
  model::Stamp stamp;
  uint64_t seq, launched_by;  // the second if it is in a graph
  Verb verb;
  uint64_t begin = 0;  // in the object; for a kernel, where its pointer is

  bool writes() const { return verb != Verb::reads; }
};

// What one timeline has done to one object and is not known to have finished. If the latest access to a byte comes
// before something, so do the earlier ones, which are therefore dropped.
struct Pending {
  model::Stamp latest;
  // Reads, writes, and what kernels may touch.
  std::array<Stretches<Access>, 3> contiguous;
  std::vector<std::pair<Range, Access>> pitched;
};

// Most objects have few accesses under way, and a plain list of them is quicker than trees.
struct History {
  struct Recent {
    uint64_t begin, end;
    Access access;

    bool repeats(const Recent& earlier) const {
      return earlier.access.verb == access.verb && begin <= earlier.begin && earlier.end <= end;
    }
  };
  static constexpr size_t most_recent = 16;

  std::vector<Recent> recent;
  std::vector<Pending> older;  // by timeline

  bool has_other_than(model::Timeline timeline) const {
    return std::ranges::any_of(recent, [&](const Recent& one) { return one.access.stamp.timeline != timeline; }) ||
           std::ranges::any_of(older, [&](const Pending& one) { return one.latest.timeline != timeline; });
  }
};

// The latest accesses of one timeline, to objects that no other is using. Most are over before another looks.
struct Backlog {
  struct Entry {
    ObjectId object;
    History::Recent touched;
  };
  static constexpr size_t most_entries = 1 << 11;

  std::vector<Entry> entries;
};

std::string_view noun_of(Verb verb) {
  switch (verb) {
    case Verb::reads: return "a read";
    case Verb::writes: return "a write";
    case Verb::launches: return "a kernel";
    default: return verb == Verb::allocates ? "its allocation" : "its release";
  }
}

// As "race" it sees no kernels. As "possible-race" it reports only pairs that have one, and leaves tensors to their
// rule.
class Race final : public Rule {
 public:
  using Rule::Rule;

  void meet(const Operation& operation, const Occasion& occasion) override {
    if (!occasion.runs || (occasion.stamp && order().is_blind(occasion.stamp->timeline))) return;
    const Allocation* allocation = occasion.target.allocation;
    if (operation.verb == Verb::launches && is_certain()) return;

    if (operation.touches_range() && occasion.stamp) {
      // Signals are meant to race with the waits for them.
      if (!operation.signal) touch(Touch::of(operation, occasion, memory()), operation, occasion);
    } else if (operation.verb == Verb::launches) {
      const Access access = access_of(operation, occasion);
      const model::Pointer* last = nullptr;
      for (const model::Pointer& pointer : operation.pointers) {
        // A kernel is taken to reach the end of an allocation, so a later address in the same one adds nothing.
        if (last && occasion.asked && pointer.object == last->object && pointer.address >= last->address) continue;
        last = &pointer;
        const auto [reached, origin] = memory().target_of(pointer.address);
        const uint64_t offset = pointer.address - origin;
        if (!reached || reached->ended() || reached->holds_tensors || offset >= reached->size) continue;
        if (!put_off(reached->id, offset, reached->size, access))
          touch({reached->id, {.base = offset, .width = reached->size - offset}}, operation, occasion);
      }
    } else if (operation.verb == Verb::frees && operation.allocators.has(Allocator::mapped)) {
      if (allocation) forget(allocation->id);
    } else if ((operation.verb == Verb::allocates || operation.verb == Verb::frees) && allocation &&
               !allocation->ended()) {
      // Other frees wait for the device by themselves.
      if (occasion.stamp || allocation->is_stream_ordered())
        touch({allocation->id, {.width = std::max<uint64_t>(allocation->size, 1)}}, operation, occasion);
    }
  }

  // What the backlog has of it is passed over later, unless a graph may bring it back by then.
  void ends(ObjectId id, const model::Life&, Verb) override {
    const Allocation* const allocation = memory().find(id);
    if (allocation && allocation->allocator == Allocator::graph) settle_backlog();
    histories_.erase(id);
  }

 private:
  static Access access_of(const Operation& operation, const Occasion& occasion) {
    const uint64_t launched_by = operation.seq == occasion.call.seq ? 0 : occasion.call.seq;
    return {occasion.stamp.value_or(model::Stamp{}), operation.seq, launched_by, operation.verb};
  }

  void forget(ObjectId object) {
    settle_backlog();
    histories_.erase(object);
  }

  // False if it may race, and so must be looked at now.
  bool put_off(ObjectId object, uint64_t begin, uint64_t end, const Access& access) {
    const model::Timeline timeline = access.stamp.timeline;
    std::vector<Backlog::Entry>& entries = backlog_.entries;
    if (!entries.empty() && order().is_done(entries.back().touched.access.stamp)) entries.clear();
    const bool is_anothers = !entries.empty() && entries.back().touched.access.stamp.timeline != timeline;
    if (is_anothers || entries.size() == Backlog::most_entries) settle_backlog();
    const History* history = histories_.find(object);
    if (timeline == 0 || (history && history->has_other_than(timeline))) return false;
    Backlog::Entry& entry = entries.emplace_back();
    entry.object = object;
    entry.touched.begin = begin;
    entry.touched.end = end;
    entry.touched.access = access;
    entry.touched.access.begin = begin;
    return true;
  }

  void settle_backlog() {
    for (const Backlog::Entry& entry : backlog_.entries) {
      const History::Recent& later = entry.touched;
      if (order().is_done(later.access.stamp) || !objects()[entry.object].alive) continue;
      History& history = histories_[entry.object];
      std::erase_if(history.recent, [&](const History::Recent& earlier) {
        return order().is_done(earlier.access.stamp) || later.repeats(earlier);
      });
      if (history.recent.size() < History::most_recent)
        history.recent.push_back(later);
      else
        add(history, {.base = later.begin, .width = later.end - later.begin}, later.access);
    }
    backlog_.entries.clear();
  }

  void touch(const Touch& touch, const Operation& operation, const Occasion& occasion) {
    if (touch.object == 0) return;
    const bool is_of_kernel = operation.verb == Verb::launches;
    Access access = access_of(operation, occasion);
    access.begin = is_of_kernel ? touch.range.base : touch.range.begin();
    const History::Recent touched{access.begin, is_of_kernel ? touch.range.base + touch.range.width : touch.range.end(),
                                  access};
    const bool is_whole = is_of_kernel || is_contiguous(touch.range);
    if (!is_of_kernel && is_whole && put_off(touch.object, touched.begin, touched.end, access)) return;
    settle_backlog();
    History& history = histories_[touch.object];
    std::optional<Access> rival;
    std::erase_if(history.recent, [&](const History::Recent& earlier) {
      if (conflict(earlier.access, access, occasion) && overlaps(touch.range, earlier.begin, earlier.end))
        rival = earlier.access;
      const bool is_repeated = is_whole && touched.repeats(earlier);
      return order().is_done(earlier.access.stamp) || (is_repeated && precedes(earlier.access.stamp, occasion));
    });
    std::erase_if(history.older, [&](const Pending& pending) { return order().is_done(pending.latest); });
    for (Pending& other : history.older)
      if (!rival && !precedes(other.latest, occasion)) rival = find_rival(other, touch.range, access, occasion);
    if (rival) complain(touch.object, operation, occasion, access, *rival);
    if (occasion.stamp) add(history, touch.range, access);
  }

  static void add(History& history, const Range& range, const Access& access) {
    if (is_contiguous(range) && history.recent.size() < History::most_recent)
      return history.recent.push_back({range.begin(), range.end(), access});
    for (const History::Recent& earlier : std::exchange(history.recent, {}))
      remember(history.older, {.base = earlier.begin, .width = earlier.end - earlier.begin}, earlier.access);
    remember(history.older, range, access);
  }

  bool conflict(const Access& earlier, const Access& later, const Occasion& occasion) const {
    return (later.writes() || earlier.writes()) && !precedes(earlier.stamp, occasion) &&
           (is_certain() || later.verb == Verb::launches || earlier.verb == Verb::launches);
  }

  bool precedes(model::Stamp work, const Occasion& occasion) const {
    return occasion.stamp ? order().precedes(work, occasion.stamp->timeline) : order().is_done(work);
  }

  std::optional<Access> find_rival(Pending& other, const Range& range, const Access& access,
                                   const Occasion& occasion) const {
    std::optional<Access> rival;
    const auto conflicts = [&](const Access& earlier) { return !rival && conflict(earlier, access, occasion); };
    for (size_t kind = access.writes() ? 0 : 1; kind < other.contiguous.size(); ++kind) {
      other.contiguous[kind].sift(range.begin(), range.end(), [&](uint64_t begin, uint64_t end, const Access& earlier) {
        if (conflicts(earlier) && overlaps(range, begin, end)) rival = earlier;
        return !order().is_done(earlier.stamp);
      });
    }
    for (const auto& [touched, earlier] : other.pitched)
      if (conflicts(earlier) && overlaps(range, touched)) rival = earlier;
    return rival;
  }

  static void remember(std::vector<Pending>& all, const Range& range, const Access& access) {
    const auto found =
        std::ranges::find(all, access.stamp.timeline, [](const Pending& pending) { return pending.latest.timeline; });
    Pending& own = found == all.end() ? all.emplace_back() : *found;
    own.latest = access.stamp;
    if (is_contiguous(range))
      return own.contiguous[access.verb == Verb::launches ? 2 : access.writes()].assign(range.begin(), range.end(),
                                                                                        access);
    std::erase_if(own.pitched,
                  [&](const auto& known) { return known.first == range && known.second.verb == access.verb; });
    if (own.pitched.size() == most_pitched) own.pitched.erase(own.pitched.begin());
    own.pitched.emplace_back(range, access);
  }

  void complain(ObjectId object, const Operation& operation, const Occasion& occasion, const Access& access,
                const Access& rival) {
    const Allocation* allocation = memory().find(object);
    const model::Life* life = allocation ? static_cast<const model::Life*>(allocation) : handles().find(object);
    const std::string what = allocation ? allocation_text(*allocation) : "an array";
    // Such a kernel may well keep to a block of its own, and so must not share a row with one that points at the bytes.
    const std::string_view reach = access.begin < rival.begin ? " may reach, beyond its pointer, into" : " may touch";
    const std::string doing =
        operation.verb == Verb::launches ? kernel_text(operation).append(reach) : std::string(verb_text(operation));
    report(operation, occasion,
           fmt::format("{} {}, and nothing orders that after {} on another stream", doing, what, noun_of(rival.verb)),
           {{"races with this", rival.seq},
            {"whose graph was launched here", rival.launched_by},
            {"allocated here", life && life->made_by != rival.seq ? life->made_by : 0}});
  }

  model::ObjectTable<History> histories_;
  Backlog backlog_;
};

}  // namespace

const RuleKind race{"race",
                    "Two streams touch the same bytes, one writes, and nothing orders them",
                    Needs::all_so_far,
                    make<Race>,
                    Asked::always,
                    false};
const RuleKind possible_race{"possible-race",      "The same, where one is a kernel with a pointer to them",
                             Needs::all_so_far,    make<Race>,
                             Asked::with_possible, false};

}  // namespace cudump::check
