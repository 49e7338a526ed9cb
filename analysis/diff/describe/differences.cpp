#include <algorithm>

#include "analysis/calls/symbolic.h"
#include "analysis/diff/describe/describe.h"
#include "base/sorting.h"

namespace cudump::diff {
namespace {

constexpr size_t most_changes_in_row = 50, most_opaque_examples = 25;
constexpr size_t itemised_bytes = size_t{24} << 20;

class Describer {
 public:
  Describer(const Comparison& comparison, bool opaque_counts, Report& report)
      : comparison_(comparison),
        opaque_counts_(opaque_counts),
        report_(report),
        survey_(survey_calls(comparison, opaque_counts)),
        data_(survey_data(comparison, opaque_counts)),
        details_(comparison, itemised_bytes) {
    for (const auto& [subject, occurrence] : survey_.opaque) opaque_.push_back(&occurrence);
    sort_stably(opaque_, [](const auto* x, const auto* y) { return x->first.seq_a() < y->first.seq_a(); });
  }

  void run() {
    want_details();
    details_.read();
    add_counts();
    add_rows();
    add_summaries();
    add_placement();
  }

 private:
  void want_details() {
    for (const HunkDraft& hunk : survey_.hunks)
      for (const auto& [step, edit] : hunk.steps) details_.want(step, Need::whole_call);
    for (const Occurrence* first : {&survey_.first_result, &survey_.first_work})
      if (first->count != 0) details_.want(first->first, Need::whole_call);
    if (data_.first) details_.want(*data_.first, Need::whole_call);
    for (const auto& [key, occurrence] : survey_.counted) details_.want(occurrence.first, Need::values);
    for (size_t index = 0; index < std::min(opaque_.size(), most_opaque_examples); ++index)
      details_.want(opaque_[index]->first, Need::opaque_bytes);

    // However much else differs, each kernel gets its first change described.
    std::map<uint32_t, const Occurrence*> first_of_subject;
    const Need need = opaque_counts_ ? Need::opaque_bytes : Need::values;
    for (const auto& [kind, occurrence] : survey_.itemised) {
      details_.want(occurrence.first, need);
      const Occurrence*& first = first_of_subject[occurrence.first.form().subject];
      if (!first || occurrence.order < first->order) first = &occurrence;
    }
    for (const auto& [subject, first] : first_of_subject) details_.want(first->first, need, true);
  }

  void add_counts() {
    report_.same = survey_.same;
    report_.changed = survey_.changed;
    report_.removed = survey_.removed;
    report_.inserted = survey_.inserted;
    if (comparison_.rules.options.filter != FilterOptions{}) {
      report_.a.compared = survey_.same + survey_.changed + survey_.removed;
      report_.b.compared = survey_.same + survey_.changed + survey_.inserted;
    }
    // A run that stops early is still related to the one that goes on.
    constexpr uint64_t fewest_calls_to_judge = 20;
    const uint64_t shorter = std::min(report_.a.compared, report_.b.compared);
    const bool has_few_partners = report_.same + survey_.changed_alike < shorter * 3 / 4;
    report_.unrelated = shorter >= fewest_calls_to_judge && report_.same < shorter / 4 && has_few_partners;
  }

  void add_rows() {
    for (const HunkDraft& draft : survey_.hunks) {
      Hunk& hunk = report_.hunks.emplace_back(Hunk{{}, draft.goes_on});
      for (const auto& [step, edit] : draft.steps) hunk.rows.push_back(row_of(step, edit));
    }
    report_.more_hunks = survey_.more_hunks;
    if (survey_.first_result.count != 0) report_.first_result = row_of(survey_.first_result.first, Edit::changed);
    if (const Step& first = survey_.first_work.first; survey_.first_work.count != 0) {
      const Edit single = first.a == no_item ? Edit::inserted : Edit::removed;
      report_.first_work = row_of(first, first.is_pair() ? Edit::changed : single);
    }
    if (std::optional<DataDifference>& first = data_.report.first; first && data_.first)
      first->row = row_of(*data_.first, first->arguments_equal ? Edit::same : Edit::changed);
    report_.data = std::move(data_.report);
  }

  static void mark(ShownCall& call, size_t argument) {
    if (argument == result_argument) call.result_changed = true;
    if (argument < call.arguments.size()) call.arguments[argument].changed = true;
  }

  Row row_of(const Step& step, Edit edit) const {
    Row row{edit, details_.shown(0, step.seq_a()), details_.shown(1, step.seq_b())};
    if (edit != Edit::changed || !row.a || !row.b) return row;
    for (LeafChange& found : details_.changes(step, opaque_counts_).value_or(std::vector<LeafChange>())) {
      mark(*row.a, found.arguments[0]);
      mark(*row.b, found.arguments[1]);
      if (row.changes.size() < most_changes_in_row)
        row.changes.push_back(std::move(found.change));
      else
        ++row.more_changes;
    }
    return row;
  }

  void add_summaries() {
    std::vector<Tally> tallies = tally_differences(comparison_, survey_, details_, opaque_counts_);
    describe_work(comparison_, tallies, report_);
    report_.sequels = count_sequels(tallies);
    for (Tally& tally : tallies) report_.summary.push_back(std::move(tally.row));
    for (const Occurrence* occurrence : opaque_) {
      SummaryRow row = summary_row(comparison_, details_, Edit::same, *occurrence);
      const bool is_example = report_.opaque.size() < most_opaque_examples;
      const auto changes = is_example ? details_.changes(occurrence->first, true) : std::nullopt;
      for (const LeafChange& found : changes.value_or(std::vector<LeafChange>()))
        if (found.change.reading && row.words.size() < most_changes_in_row) row.words.push_back(found.change);
      report_.opaque.push_back(std::move(row));
    }
  }

  void add_placement() {
    Placement& placement = report_.placement;
    placement.swapped_events = survey_.swapped_events;
    for (const Match& match : comparison_.matches) {
      if (placement.blocks == 0 && !match.moved_blocks.empty()) {
        const MovedBlock& first = match.moved_blocks.front();
        const std::string name = match.a.process.names.name(first.object);
        placement.before = with_offset(name, first.in_a * block_alignment);
        placement.after = with_offset(name, first.in_b * block_alignment);
      }
      placement.blocks += match.moved_blocks.size();
    }
  }

  const Comparison& comparison_;
  bool opaque_counts_;
  Report& report_;
  Survey survey_;
  DataSurvey data_;
  Details details_;
  std::vector<const Occurrence*> opaque_;  // in order
};

}  // namespace

void describe_differences(const Comparison& comparison, bool opaque_counts, Report& report) {
  Describer(comparison, opaque_counts, report).run();
}

}  // namespace cudump::diff
