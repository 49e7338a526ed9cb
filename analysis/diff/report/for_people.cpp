#include "analysis/diff/report/for_people.h"

#include "base/sorting.h"

namespace cudump::diff {
namespace {

// Adds `next` to a change that is made for people, if it is the next word of the same struct.
// A short number has a row of its own, unless it is the last one again.
bool continues_run(Change& run, const Change& next) {
  if (!run.reading || !next.reading) return false;
  const Reading& word = *next.reading;
  if (word.end == run.reading->end) return true;  // the other half of a double
  if (word.begin != run.reading->end || word.is_short != run.reading->is_short) return false;
  const bool repeats = word.before == run.before && word.after == run.after;
  if (word.is_short && !repeats) return false;
  run.path = run.reading->path + "…" + word.path.substr(word.path.rfind('+') + 1);
  run.reading->end = word.end;
  if (word.is_short) return true;
  run.before += ", " + word.before;
  run.after += ", " + word.after;
  return true;
}

bool is_of_same_calls(const SummaryRow& one, const SummaryRow& other) {
  return one.count == other.count && one.first_a == other.first_a && one.first_b == other.first_b;
}

}  // namespace

Change for_people(const Change& change) {
  if (!change.reading) return change;
  const Reading& reading = *change.reading;
  return {reading.path, reading.before, reading.after, !reading.is_short, reading};
}

std::vector<Change> for_people(const std::vector<Change>& changes) {
  std::vector<Change> shown;
  for (const Change& change : changes)
    if (shown.empty() || !continues_run(shown.back(), change)) shown.push_back(for_people(change));
  return shown;
}

std::vector<SummaryRow> for_people(const std::vector<SummaryRow>& rows, bool sequels) {
  std::vector<SummaryRow> shown;
  for (const SummaryRow& row : rows) {
    if (row.follows != sequels) continue;
    if (!shown.empty() && is_of_same_calls(shown.back(), row) && continues_run(shown.back().change, row.change)) {
      shown.back().uniform &= row.uniform;
      continue;
    }
    shown.push_back(row);
    shown.back().change = for_people(row.change);
  }
  sort_stably(shown, std::greater<>(), [](const SummaryRow& row) { return row.topic || !row.words.empty(); });
  return shown;
}

}  // namespace cudump::diff
