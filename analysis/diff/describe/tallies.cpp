// The summary: a row for each function, kernel and path.
#include <algorithm>

#include "analysis/diff/describe/describe.h"
#include "base/sorting.h"

namespace cudump::diff {
namespace {

std::optional<double> factor_of(const Change& change) {
  const auto before = parse_number(change.before), after = parse_number(change.after);
  if (change.opaque || !before || !after || *before == 0 || *after == 0) return std::nullopt;
  return static_cast<double>(*after) / static_cast<double>(*before);
}

// A launch that has kept its kernel, a copy and the like can change in several ways.
Topic topic_of_change(Topic of_call, const LeafChange& found) {
  if (of_call == Topic::result || of_call == Topic::memory) return of_call;
  if (!found.noun.empty()) return found.noun == "mem" || found.noun == tensor_noun ? Topic::pointer : Topic::order;
  if (of_call != Topic::kernel) return of_call;
  return found.in_parameters ? Topic::scalar : Topic::shape;
}

class Tallier {
 public:
  Tallier(const Comparison& comparison, const Details& details) : comparison_(comparison), details_(details) {
    for (const int side : {0, 1})
      for (const SideProcess& process : comparison.sides[side].processes)
        for (const Form& form : process.forms) note_subject(side, form.subject);
  }

  // Occurrences must come in their order.
  void add(Edit edit, const Occurrence& occurrence, const LeafChange* found) {
    const Step& step = occurrence.first;
    const Place place{edit, step.form().subject, step.form_b().subject, found ? found->change.path : ""};
    const auto [entry, is_new] = by_place_.try_emplace(place, tallies_.size());
    if (is_new) tallies_.push_back(start(edit, occurrence, found));
    Tally& tally = tallies_[entry->second];
    tally.occurrences.push_back(&occurrence);
    if (!is_new) tally.row.count += occurrence.count;
    if (!found) return;
    const Change &first = tally.row.change, &next = found->change;
    const bool names_object = !found->noun.empty() && !next.opaque;
    const bool has_other_objects = (occurrence.varying_references & reference_bit(found->reference)) != 0;
    const bool varies = found->noun == tensor_noun ? occurrence.count > 1 : names_object && has_other_objects;
    tally.row.uniform &= !varies && first.before == next.before && first.after == next.after;
    if (tally.factor != factor_of(next)) tally.factor.reset();
  }

  std::vector<Tally> finish() {
    const bool work_differs =
        std::ranges::any_of(tallies_, [](const Tally& tally) { return tally.row.topic.has_value(); });
    for (Tally& tally : tallies_) tally.row.follows = work_differs && may_follow(tally);
    return std::move(tallies_);
  }

 private:
  using Place = std::tuple<Edit, uint32_t, uint32_t, std::string>;

  void note_subject(int side, uint32_t subject) {
    if (subject >= has_subject_[side].size()) has_subject_[side].resize(subject + 1);
    has_subject_[side][subject] = 1;
  }

  Tally start(Edit edit, const Occurrence& occurrence, const LeafChange* found) const {
    Tally tally{summary_row(comparison_, details_, edit, occurrence)};
    const std::vector<uint8_t>& others = has_subject_[edit == Edit::removed ? 1 : 0];
    const uint32_t subject = occurrence.first.form().subject;
    tally.is_new_subject = edit != Edit::changed && (subject >= others.size() || others[subject] == 0);
    tally.row.topic = topic_of(comparison_, occurrence.first);
    if (!found) return tally;
    tally.row.change = found->change;
    tally.factor = factor_of(found->change);
    if (tally.row.topic && tally.row.kernel_b.empty()) tally.row.topic = topic_of_change(*tally.row.topic, *found);
    return tally;
  }

  // Another answer to the same question follows from nothing that the program did.
  bool may_follow(const Tally& tally) const {
    const Step& step = tally.occurrences.front()->first;
    const Role role = comparison_.subjects[step.form().subject].traits.role;
    if (tally.row.topic || role < Role::query) return false;
    return role != Role::query || !step.is_pair() || step.form().subject != step.form_b().subject;
  }

  const Comparison& comparison_;
  const Details& details_;
  std::array<std::vector<uint8_t>, 2> has_subject_;
  std::vector<Tally> tallies_;
  std::map<Place, size_t> by_place_;
};

}  // namespace

SummaryRow summary_row(const Comparison& comparison, const Details& details, Edit edit, const Occurrence& occurrence) {
  const Step& step = occurrence.first;
  const Subjects::Subject &subject = comparison.subjects[step.form().subject],
                          &in_b = comparison.subjects[step.form_b().subject];
  return {.edit = edit,
          .function = subject.name,
          .kernel = subject.kernel,
          .count = occurrence.count,
          .first_a = step.seq_a(),
          .first_b = step.seq_b(),
          .kernel_b = in_b.kernel == subject.kernel ? "" : in_b.kernel,
          .line = details.line_of(step)};
}

std::vector<Tally> tally_differences(const Comparison& comparison, const Survey& survey, const Details& details,
                                     bool opaque_counts) {
  struct Found {
    const Occurrence* occurrence;
    Edit edit;
    bool is_itemised;
  };
  std::vector<Found> all;
  all.reserve(survey.itemised.size() + survey.counted.size());
  for (const auto& [kind, occurrence] : survey.itemised) all.push_back({&occurrence, Edit::changed, true});
  for (const auto& [key, occurrence] : survey.counted) all.push_back({&occurrence, std::get<Edit>(key), false});
  sort_stably(all, [](const Found& x, const Found& y) { return x.occurrence->order < y.occurrence->order; });

  Tallier tallier(comparison, details);
  for (const auto& [occurrence, edit, is_itemised] : all) {
    const auto changes = is_itemised ? details.changes(occurrence->first, opaque_counts) : std::nullopt;
    if (changes && !changes->empty())
      for (const LeafChange& found : *changes) tallier.add(edit, *occurrence, &found);
    else
      tallier.add(edit, *occurrence, nullptr);
  }
  return tallier.finish();
}

}  // namespace cudump::diff
