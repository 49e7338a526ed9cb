// Ukkonen's search for the furthest point on each diagonal, restarted whenever the two sides are back in step.
// When that takes too many edits, a run of equal calls further on serves as an anchor.
#include "analysis/diff/match/align.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "analysis/diff/flattener.h"

namespace cudump::diff {
namespace {

constexpr ptrdiff_t most_edits = 48;
// A search costs the square of its edits. Where long runs have nothing in common, care buys nothing.
constexpr ptrdiff_t most_edits_when_lost = 6, long_run = 1 << 16;
// Where every few calls have changed, no search gets back into step, and a short one finds the way as well.
constexpr ptrdiff_t most_edits_when_dense = 12, long_dense_run = 1 << 12;
constexpr ptrdiff_t in_step = 24;       // equal calls that end a search
constexpr ptrdiff_t look_ahead = 2048;  // in a loop many diagonals match for a while: the longest wins
constexpr size_t anchor_length = 8;
constexpr size_t nearest_anchor = 1 << 9, furthest_anchor = 1 << 19;

using Keys = std::span<const Key>;

struct Point {
  ptrdiff_t a = 0, b = 0;
};

class Search {
 public:
  struct Stretch {
    Point start;
    ptrdiff_t count;
  };

  // Finds a path from the start. True if it leads back into step, or to the end.
  bool run(Keys a, Keys b, ptrdiff_t edit_limit) {
    a_ = a;
    b_ = b;
    make_room(0);
    at(0, 0) = step(0, 0, 0);
    for (ptrdiff_t edits = 1;; ++edits) {
      make_room(edits);
      std::optional<ptrdiff_t> settled;
      ptrdiff_t furthest = 0;
      for (ptrdiff_t diagonal = -edits; diagonal <= edits; ++diagonal) {
        const Step& next = at(edits, diagonal) = advance(edits, diagonal);
        if (diagonal == -edits || is_better(edits, diagonal, furthest)) furthest = diagonal;
        const bool settles = next.end >= 0 && (next.end - next.start >= in_step || is_end(next.end, diagonal));
        if (settles && (!settled || is_better(edits, diagonal, *settled))) settled = diagonal;
      }
      if (!settled && edits < edit_limit) continue;
      trace_back(edits, settled.value_or(furthest));
      return settled.has_value();
    }
  }

  const std::vector<Stretch>& path() const { return path_; }
  Point end() const { return end_; }

 private:
  // On diagonal k, a = b + k. A step is one edit and then the equal calls from `start` to `end`, counted in a.
  struct Step {
    ptrdiff_t start = -1, end = -1, from = 0;
  };

  Step& at(ptrdiff_t edits, ptrdiff_t diagonal) { return steps_[edits * edits + edits + diagonal]; }
  void make_room(ptrdiff_t edits) { steps_.resize(std::max<size_t>(steps_.size(), (edits + 1) * (edits + 1))); }
  bool is_end(ptrdiff_t a, ptrdiff_t diagonal) const { return a == std::ssize(a_) && a - diagonal == std::ssize(b_); }

  bool is_better(ptrdiff_t edits, ptrdiff_t one, ptrdiff_t other) {
    const ptrdiff_t goal = std::ssize(a_) - std::ssize(b_);
    const auto rank = [&](ptrdiff_t diagonal) {
      const ptrdiff_t end = at(edits, diagonal).end;
      return std::pair(end < 0 ? -1 : std::min(2 * end - diagonal, look_ahead), -std::abs(goal - diagonal));
    };
    return rank(one) > rank(other);
  }

  Step step(ptrdiff_t start, ptrdiff_t diagonal, ptrdiff_t from) const {
    const ptrdiff_t limit = std::min({std::ssize(a_), std::ssize(b_) + diagonal, start + look_ahead});
    ptrdiff_t end = start;
    while (end < limit && a_[end] == b_[end - diagonal]) ++end;
    return {start, end, from};
  }

  Step advance(ptrdiff_t edits, ptrdiff_t diagonal) {
    ptrdiff_t start = -1, from = 0;
    for (const ptrdiff_t before : {diagonal, diagonal - 1, diagonal + 1}) {
      const ptrdiff_t end = std::abs(before) < edits ? at(edits - 1, before).end : -1;
      const ptrdiff_t reached = end + (before <= diagonal);
      if (end < 0 || reached <= start || reached > std::ssize(a_) || reached - diagonal > std::ssize(b_)) continue;
      if (before == diagonal && !same_subject(a_[end], b_[end - diagonal])) continue;
      start = reached;
      from = before;
    }
    return start < 0 ? Step{} : step(start, diagonal, from);
  }

  void trace_back(ptrdiff_t edits, ptrdiff_t diagonal) {
    end_ = {at(edits, diagonal).end, at(edits, diagonal).end - diagonal};
    path_.clear();
    for (; edits >= 0; --edits) {
      const Step& last = at(edits, diagonal);
      const ptrdiff_t start = last.start - (edits > 0 && last.from == diagonal);
      if (last.end > start) path_.push_back({{start, start - diagonal}, last.end - start});
      diagonal = last.from;
    }
    std::reverse(path_.begin(), path_.end());
  }

  Keys a_, b_;
  std::vector<Step> steps_;
  std::vector<Stretch> path_;
  Point end_;
};

uint64_t anchor_hash(Keys keys, size_t at) {
  uint64_t hash = 0;
  for (const Key key : keys.subspan(at, anchor_length)) hash = std::rotl(hash, 7) + key;
  return mix(hash, 0);
}

// The nearest place, among the first `window` calls, from which both sides are equal for a while.
std::optional<Point> find_anchor(Keys a, Keys b, size_t window) {
  if (a.size() < anchor_length || b.size() < anchor_length) return std::nullopt;
  // Each slot keeps the first call that hashes to it. Losing the others only moves the anchor on a little.
  std::vector<uint32_t> first_in_b(2 * window, UINT32_MAX);
  for (size_t at = std::min(window, b.size() - anchor_length + 1); at-- > 0;)
    first_in_b[anchor_hash(b, at) % first_in_b.size()] = at;
  std::optional<Point> best;
  for (ptrdiff_t at = 0, end = std::min(window, a.size() - anchor_length + 1);
       at < end && !(best && at >= best->a + best->b); ++at) {
    const ptrdiff_t other = first_in_b[anchor_hash(a, at) % first_in_b.size()];
    if (other == UINT32_MAX || (best && at + other >= best->a + best->b)) continue;
    if (std::equal(&a[at], &a[at] + anchor_length, &b[other])) best = {at, other};
  }
  for (; best && best->a > 0 && best->b > 0 && a[best->a - 1] == b[best->b - 1]; --best->b) --best->a;
  return best;
}

struct InPlace {
  ptrdiff_t length;  // of the calls that were looked at
  bool is_likely;
};

// Do the sides, which start with unequal calls, go on in step after some changes? They must do so for longer than one
// side has calls more, or else to the end of their loop. And the changes must have stopped, which those of a counter
// never do.
InPlace changes_in_place(Keys a, Keys b) {
  constexpr ptrdiff_t fewest_equal = 3;
  const ptrdiff_t limit = std::min(std::ssize(a), std::ssize(b));
  const ptrdiff_t enough_equal = std::max(in_step, std::abs(std::ssize(a) - std::ssize(b)));
  ptrdiff_t length = 0, changes = 0, equal = 0, longest_pause = 0;
  const auto have_stopped = [&] { return equal > longest_pause && equal >= changes; };
  for (; length < limit && same_subject(a[length], b[length]); ++length) {
    if (equal >= enough_equal && have_stopped()) return {length, true};
    const bool is_equal = a[length] == b[length];
    if (!is_equal) longest_pause = std::max(longest_pause, equal);
    changes += !is_equal;
    equal = is_equal ? equal + 1 : 0;
  }
  if (!have_stopped() || (length < limit && equal < fewest_equal)) return {length, false};
  const bool is_one_call_more = a[0] == b[1] || a[1] == b[0];
  return {length, equal >= in_step || !is_one_call_more};
}

class Aligner {
 public:
  Aligner(Keys a, Keys b, const Opposite& opposite) : a_(a), b_(b), opposite_(opposite) {}

  void run(Point limit, bool may_anchor) {
    take_equal(limit);
    ptrdiff_t tail = 0;  // equal calls before the limit
    while (tail < left_before(limit) && a_[limit.a - tail - 1] == b_[limit.b - tail - 1]) ++tail;
    while (true) {
      take_changes_in_place(limit);
      tail = std::min(tail, left_before(limit));
      if (tail == left_before(limit)) break;
      const Point end{limit.a - tail, limit.b - tail};
      if (fits_best_at(end)) {
        tail += left_before(end);
        break;
      }
      if (!take_edits_before_loop(end, limit)) search_before(end, may_anchor);
      take_equal(limit);
    }
    if (tail != 0) opposite_(limit.a - tail, limit.b - tail, tail);
    at_ = limit;
  }

 private:
  ptrdiff_t left_before(Point end) const { return std::min(end.a - at_.a, end.b - at_.b); }

  void take(ptrdiff_t count) {
    if (count != 0) opposite_(at_.a, at_.b, count);
    at_ = {at_.a + count, at_.b + count};
  }

  void take_equal(Point end) {
    ptrdiff_t count = 0;
    while (count < left_before(end) && a_[at_.a + count] == b_[at_.b + count]) ++count;
    take(count);
  }

  // In a loop that one side runs for longer, it takes fewer edits to call a changed round the extra one.
  void take_changes_in_place(Point end) {
    while (at_.a >= no_change_in_place_before_ && end.a - at_.a != end.b - at_.b) {
      const InPlace found = changes_in_place(a_.subspan(at_.a, end.a - at_.a), b_.subspan(at_.b, end.b - at_.b));
      if (!found.is_likely) {
        no_change_in_place_before_ = at_.a + found.length;
        return;
      }
      take(found.length);
      take_equal(end);
    }
  }

  // The equal calls behind `end` may be a loop that one side runs for longer. Its extra rounds then lie before `end`,
  // where a search would take them to explain a few edits that precede the loop.
  bool take_edits_before_loop(Point end, Point limit) {
    constexpr ptrdiff_t few_calls = 256;
    if (left_before(end) > few_calls || limit.a - end.a < in_step) return false;
    if (!search_.run(a_.subspan(at_.a, limit.a - at_.a), b_.subspan(at_.b, limit.b - at_.b), most_edits)) return false;
    const Point reached{at_.a + search_.end().a, at_.b + search_.end().b};
    if (std::max(reached.a - end.a, reached.b - end.b) < in_step) return false;
    take_path();
    return true;
  }

  void take_path() {
    for (const auto& [start, count] : search_.path()) opposite_(at_.a + start.a, at_.b + start.b, count);
    at_ = {at_.a + search_.end().a, at_.b + search_.end().b};
  }

  // The few calls that are left of one side are the last of the other, with some changes. A search would find each of
  // them somewhere among the many calls before those.
  bool fits_best_at(Point end) const {
    constexpr ptrdiff_t fewest = 3, most = 256;
    const ptrdiff_t left = left_before(end);
    if (left > most) return false;
    ptrdiff_t equal_at_end = 0, equal_here = 0;
    for (ptrdiff_t back = 1; back <= left; ++back) {
      if (!same_subject(a_[end.a - back], b_[end.b - back])) return false;
      equal_at_end += a_[end.a - back] == b_[end.b - back];
      equal_here += a_[at_.a + back - 1] == b_[at_.b + back - 1];
    }
    const bool is_far = std::max(end.a - at_.a, end.b - at_.b) - left >= fewest;
    if (left < fewest) return is_far && !same_subject(a_[at_.a], b_[at_.b]) && !has_equals_before(end);
    return is_far && 2 * equal_at_end > left && equal_at_end > equal_here;
  }

  bool has_equals_before(Point end) const {
    const Keys a = a_.subspan(at_.a, end.a - at_.a), b = b_.subspan(at_.b, end.b - at_.b);
    return std::ranges::find_first_of(a, b) != a.end();
  }

  void search_before(Point end, bool may_anchor) {
    const Keys a = a_.subspan(at_.a, end.a - at_.a), b = b_.subspan(at_.b, end.b - at_.b);
    const bool hopeless = lost_ && at_.a + at_.b < no_anchor_before_ && left_before(end) > long_run;
    const ptrdiff_t edit_limit = hopeless ? most_edits_when_lost : most_edits;
    const auto is_enough = [&](ptrdiff_t limit) {
      is_dense_ = !search_.run(a, b, limit);
      return !is_dense_ || !is_lost(a, b, limit);
    };
    const bool tries_fewer = is_dense_ && !lost_ && left_before(end) > long_dense_run;
    lost_ = !(tries_fewer && is_enough(most_edits_when_dense)) && !is_enough(edit_limit);
    if (const auto anchor = lost_ && may_anchor ? anchor_in(a, b) : std::nullopt)
      return run({at_.a + anchor->a, at_.b + anchor->b}, false);
    take_path();
  }

  // The path has fewer equal calls than edits.
  bool is_lost(Keys a, Keys b, ptrdiff_t edits) const {
    ptrdiff_t equal = 0;
    for (const auto& [start, count] : search_.path())
      for (ptrdiff_t step = 0; step < count; ++step) equal += a[start.a + step] == b[start.b + step];
    return equal < edits;
  }

  // A search costs no more than a few times the distance that it gains or rules out.
  std::optional<Point> anchor_in(Keys a, Keys b) {
    if (at_.a + at_.b < no_anchor_before_) return std::nullopt;
    for (size_t window = nearest_anchor; window <= furthest_anchor; window *= 4) {
      if (const auto anchor = find_anchor(a, b, window)) return anchor;
      if (window >= std::max(a.size(), b.size())) break;
    }
    no_anchor_before_ = at_.a + at_.b + furthest_anchor;
    return std::nullopt;
  }

  Keys a_, b_;
  const Opposite& opposite_;
  Search search_;
  Point at_;
  ptrdiff_t no_anchor_before_ = 0, no_change_in_place_before_ = 0;
  bool lost_ = false, is_dense_ = false;
};

}  // namespace

void align(Keys a, Keys b, const Opposite& opposite) {
  if (a.empty() || b.empty()) return;
  if (std::equal(a.begin(), a.end(), b.begin(), b.end())) return opposite(0, 0, a.size());
  Aligner(a, b, opposite).run({std::ssize(a), std::ssize(b)}, true);
}

}  // namespace cudump::diff
