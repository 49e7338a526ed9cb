#include <algorithm>

#include "analysis/diff/comparison.h"
#include "analysis/diff/details.h"
#include "base/sorting.h"

namespace cudump::diff {
namespace {

constexpr size_t context_calls = 3, longest_hunk = 40, most_hunks = 50, most_changes_in_row = 50;
// Pairs of calls that differ in a way of their own are itemised up to these limits. The rest are counted.
constexpr size_t most_itemised = 5'000, itemised_bytes = size_t{24} << 20;

// Where a step falls in A: at its own call, or after the call before it.
using Order = std::pair<uint32_t, uint32_t>;

struct Occurrence {
  Step first;
  Order order;
  uint64_t count = 0;

  void add(const Step& step, Order at) {
    ++count;
    if (count > 1 && !(at < order)) return;
    first = step;
    order = at;
  }
};

struct Draft {
  Order order;
  std::vector<std::pair<Step, Edit>> steps;
  bool goes_on = false;
};

// Cuts the steps of one pair of threads into hunks.
class HunkCutter {
 public:
  explicit HunkCutter(std::vector<Draft>& drafts) : drafts_(drafts), first_(drafts.size()) {}

  // Of two equal chains, only the calls at either end can be the context of a difference.
  void add_chain(Step step, uint32_t calls) {
    for (; step.in_chain < calls; ++step.in_chain) {
      if (!open_ && step.in_chain + context_calls < calls) step.in_chain = calls - context_calls;
      add(step, Edit::same, {});
    }
  }

  void add(const Step& step, Edit edit, Order order) {
    same_run_ = edit == Edit::same ? same_run_ + 1 : 0;
    if (!open_ && edit != Edit::same && drafts_.size() - first_ <= most_hunks) {
      Draft& draft = drafts_.emplace_back(Draft{order});
      for (size_t back = std::min(seen_, context_calls); back > 0; --back)
        draft.steps.emplace_back(recent_[(seen_ - back) % context_calls], Edit::same);
      open_ = true;
    }
    if (!open_) {
      recent_[seen_++ % context_calls] = step;
      return;
    }
    Draft& draft = drafts_.back();
    if (draft.steps.size() < longest_hunk)
      draft.steps.emplace_back(step, edit);
    else
      draft.goes_on |= edit != Edit::same;
    if (same_run_ == context_calls) {
      open_ = false;
      seen_ = 0;
    }
  }

 private:
  std::vector<Draft>& drafts_;
  size_t first_, same_run_ = 0, seen_ = 0;
  bool open_ = false;
  std::array<Step, context_calls> recent_{};
};

class Describer {
 public:
  Describer(const Comparison& comparison, bool opaque_counts, Report& report)
      : comparison_(comparison), opaque_counts_(opaque_counts), report_(report), details_(comparison, itemised_bytes) {}

  void run() {
    for (const Match& match : comparison_.matches)
      for (const Pair& threads : match.threads) survey(match, threads);
    sort_stably(drafts_, [](const Draft& x, const Draft& y) { return x.order < y.order; });
    report_.more_hunks = drafts_.size() > most_hunks;
    drafts_.resize(std::min(drafts_.size(), most_hunks));

    for (const Draft& draft : drafts_)
      for (const auto& [step, edit] : draft.steps) details_.want(step, true);
    if (first_result_.count != 0) details_.want(first_result_.first, true);
    for (const auto& [hash, occurrence] : itemised_) details_.want(occurrence.first, false);
    DataSurvey data = survey_data(comparison_, opaque_counts_);
    if (data.first) details_.want(*data.first, true);
    details_.read();
    if (std::optional<DataDifference>& first = data.report.first)
      first->row = row_of(*data.first, first->arguments_equal ? Edit::same : Edit::changed);
    report_.data = std::move(data.report);

    for (const Draft& draft : drafts_) {
      Hunk& hunk = report_.hunks.emplace_back(Hunk{{}, draft.goes_on});
      for (const auto& [step, edit] : draft.steps) hunk.rows.push_back(row_of(step, edit));
    }
    if (first_result_.count != 0) report_.first_result = row_of(first_result_.first, Edit::changed);
    summarise();
    // A run that stops early is still related to the one that goes on.
    constexpr uint64_t fewest_calls_to_judge = 20;
    const uint64_t shorter = std::min(report_.a.compared, report_.b.compared);
    report_.unrelated = shorter >= fewest_calls_to_judge && report_.same < shorter / 4 &&
                        report_.same + changed_alike_ < shorter * 3 / 4;
  }

 private:
  void survey(const Match& match, const Pair& threads) {
    HunkCutter cutter(drafts_);
    uint32_t last_in_a = 0;
    match.walk(threads, [&](ItemIndex in_a, ItemIndex in_b) {
      const Step step{&match, in_a, in_b};
      const uint32_t calls = in_a == no_item ? 1 : match.a.process.calls_in(in_a);
      if (in_a != no_item) last_in_a = step.seq_a() + calls - 1;
      if (calls != 1) {
        report_.same += calls;
        return cutter.add_chain(step, calls);
      }
      // A thread that only B has comes where it started in B.
      const Order order{last_in_a == 0 ? step.seq_b() - 1 : last_in_a, in_a == no_item ? step.seq_b() : 0};
      cutter.add(step, classify(step, order), order);
    });
  }

  Edit classify(const Step& step, Order order) {
    const bool is_same = step.a != no_item && step.b != no_item && difference_of(step, true) == 0;
    report_.same += is_same;
    return is_same ? Edit::same : classify_other(step, order);
  }

  [[gnu::noinline]] Edit classify_other(const Step& step, Order order) {
    const uint32_t subject = step.form().subject;
    if (step.a == no_item || step.b == no_item) {
      // Nothing says what such a call does. One of those tables serves the driver's compile cache, warm or cold.
      if (comparison_.subjects[subject].traits.unknown_slot && !comparison_.rules.options.strict) {
        opaque_[subject].add(step, order);
        return Edit::same;
      }
      const Edit edit = step.a == no_item ? Edit::inserted : Edit::removed;
      ++(edit == Edit::inserted ? report_.inserted : report_.removed);
      counted_[{edit, subject}].add(step, order);
      return edit;
    }
    const uint64_t difference = difference_of(step, opaque_counts_);
    if (difference == 0) {
      ++report_.same;
      if (!opaque_counts_ &&
          step.match->opaque_key(step.match->a, step.a) != step.match->opaque_key(step.match->b, step.b))
        opaque_[subject].add(step, order);
      return Edit::same;
    }
    ++report_.changed;
    changed_alike_ += subject == step.match->b.process.form_of(step.b).subject;
    if (step.form().result != step.match->b.process.form_of(step.b).result) first_result_.add(step, order);
    const bool has_room = itemised_.size() < most_itemised || itemised_.contains(difference);
    (has_room ? itemised_[difference] : counted_[{Edit::changed, subject}]).add(step, order);
    return Edit::changed;
  }

  Row row_of(const Step& step, Edit edit) const {
    Row row{edit, details_.shown(0, step.seq_a()), details_.shown(1, step.seq_b())};
    if (edit != Edit::changed || !row.a || !row.b) return row;
    for (LeafChange& found : details_.changes(step, opaque_counts_).value_or(std::vector<LeafChange>())) {
      for (ShownCall* call : {&*row.a, &*row.b}) {
        if (found.argument == result_argument)
          call->result_changed = true;
        else if (found.argument < call->arguments.size())
          call->arguments[found.argument].changed = true;
      }
      if (row.changes.size() < most_changes_in_row)
        row.changes.push_back(std::move(found.change));
      else
        ++row.more_changes;
    }
    return row;
  }

  SummaryRow summary_row(Edit edit, const Occurrence& occurrence) const {
    const Subjects::Subject& subject = comparison_.subjects[occurrence.first.form().subject];
    return {edit, subject.name,     subject.kernel,           {},
            true, occurrence.count, occurrence.first.seq_a(), occurrence.first.seq_b()};
  }

  void summarise() {
    std::vector<const Occurrence*> in_order;
    in_order.reserve(itemised_.size());
    for (const auto& [hash, occurrence] : itemised_) in_order.push_back(&occurrence);
    sort_stably(in_order, [](const auto* x, const auto* y) { return x->order < y->order; });
    std::vector<std::pair<Order, SummaryRow>> rows;
    std::map<std::pair<uint32_t, std::string>, size_t> by_path;
    for (const Occurrence* occurrence : in_order) {
      const uint32_t subject = occurrence->first.form().subject;
      const auto changes = details_.changes(occurrence->first, opaque_counts_).value_or(std::vector<LeafChange>());
      if (changes.empty()) {
        Occurrence& rest = counted_[{Edit::changed, subject}];
        rest.add(occurrence->first, occurrence->order);
        rest.count += occurrence->count - 1;
      }
      for (const LeafChange& found : changes) {
        const auto [entry, is_new] = by_path.try_emplace({subject, found.change.path}, rows.size());
        if (is_new)
          rows.emplace_back(occurrence->order, summary_row(Edit::changed, *occurrence)).second.change = found.change;
        SummaryRow& row = rows[entry->second].second;
        if (!is_new) row.count += occurrence->count;
        row.uniform &= row.change.before == found.change.before && row.change.after == found.change.after;
      }
    }
    for (const auto& [key, occurrence] : counted_)
      rows.emplace_back(occurrence.order, summary_row(key.first, occurrence));
    sort_stably(rows, [](const auto& x, const auto& y) { return x.first < y.first; });
    for (auto& [order, row] : rows) report_.summary.push_back(std::move(row));
    for (const auto& [subject, occurrence] : opaque_) report_.opaque.push_back(summary_row(Edit::same, occurrence));
    sort_stably(report_.opaque, [](const auto& x, const auto& y) { return x.first_a < y.first_a; });
  }

  const Comparison& comparison_;
  bool opaque_counts_;
  Report& report_;
  Details details_;
  std::vector<Draft> drafts_;
  Occurrence first_result_{};
  uint64_t changed_alike_ = 0;  // with the same kernel, if any
  std::unordered_map<uint64_t, Occurrence> itemised_;
  std::map<std::pair<Edit, uint32_t>, Occurrence> counted_;
  std::map<uint32_t, Occurrence> opaque_;
};

}  // namespace

void describe_differences(const Comparison& comparison, bool opaque_counts, Report& report) {
  Describer(comparison, opaque_counts, report).run();
}

}  // namespace cudump::diff
