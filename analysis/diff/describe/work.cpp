// The few lines that open a report: rows of the summary, put together where they say the same.
#include <algorithm>
#include <set>

#include "analysis/diff/describe/describe.h"
#include "base/sorting.h"
#include "base/text.h"

namespace cudump::diff {
namespace {

// Within a topic, in the order of how much a row tells.
enum class Grouping : uint8_t { replacement, value, factor, new_subject, subject, edit };

bool is_fraction(const Change& change) {
  if (change.reading) return change.reading->is_short;
  const auto is_one = [](const std::string& text) {
    return parse_number<double>(text) && !parse_number<int64_t>(text);
  };
  return !change.opaque && (is_one(change.before) || is_one(change.after));
}

std::string values_of(const Change& change) {
  return change.reading ? change.reading->before + ' ' + change.reading->after : change.before + ' ' + change.after;
}

// Tallies with one topic, one edit and the same answer here share a row.
std::pair<Grouping, std::string> group_of(const Tally& tally) {
  const SummaryRow& row = tally.row;
  const std::string subject = row.function + ' ' + row.kernel;
  if (row.topic == Topic::result) return {Grouping::value, values_of(row.change)};
  if (!row.kernel_b.empty()) return {Grouping::replacement, row.kernel + ' ' + row.kernel_b};
  if (row.topic == Topic::kernel && tally.is_new_subject) return {Grouping::new_subject, subject};
  if (row.change.path.empty() || row.topic == Topic::pointer) return {Grouping::edit, ""};
  if (is_fraction(row.change)) return {Grouping::value, values_of(row.change)};
  if (tally.factor) return {Grouping::factor, fmt::format("{:.6g}", *tally.factor)};
  if (row.topic == Topic::shape || row.topic == Topic::memory) return {Grouping::edit, "changed"};
  return {Grouping::subject, subject};
}

uint64_t calls_in(const std::set<const Occurrence*>& occurrences) {
  uint64_t calls = 0;
  for (const Occurrence* occurrence : occurrences) calls += occurrence->count;
  return calls;
}

struct Group {
  Grouping grouping;
  std::string name;
  std::vector<const Tally*> tallies;

  Topic topic() const { return tallies.front()->row.topic.value_or(Topic::kernel); }

  // The smallest of sizes that grow together is the likeliest to be the one that a person set.
  const Tally& example() const {
    if (grouping != Grouping::factor || topic() != Topic::scalar) return *tallies.front();
    const auto size_of = [](const Tally* tally) { return parse_number(tally->row.change.before); };
    return **std::ranges::min_element(tallies, {}, size_of);
  }

  WorkRow row() const {
    WorkRow row{example().row};
    std::set<const Occurrence*> occurrences;
    std::set<std::pair<std::string, std::string>> subjects;
    for (const Tally* tally : tallies) {
      occurrences.insert(tally->occurrences.begin(), tally->occurrences.end());
      subjects.emplace(tally->row.function, tally->row.kernel);
      row.example.uniform &= tally->row.uniform && values_of(tally->row.change) == values_of(row.example.change);
    }
    row.example.count = calls_in(occurrences);
    row.subjects = subjects.size();
    if (grouping == Grouping::factor && !row.example.uniform) row.factor = name;
    if (grouping == Grouping::replacement) {
      row.example.change = {"kernel", row.example.kernel, row.example.kernel_b};
      row.example.uniform = true;
    }
    return row;
  }
};

std::vector<Group> groups_of(const std::vector<Tally>& tallies) {
  std::vector<Group> groups;
  std::map<std::tuple<Topic, Edit, Grouping, std::string>, size_t> by_key;
  for (const Tally& tally : tallies) {
    const std::string& path = tally.row.change.path;
    // What a call that failed left in its outputs says nothing more.
    if (!tally.row.topic || (tally.row.topic == Topic::result && !path.empty() && path != "result")) continue;
    const auto [grouping, name] = group_of(tally);
    const auto [entry, is_new] = by_key.try_emplace({*tally.row.topic, tally.row.edit, grouping, name}, groups.size());
    if (is_new) groups.push_back({grouping, name});
    groups[entry->second].tallies.push_back(&tally);
  }
  return groups;
}

const SummaryRow* first_on_work(const std::vector<Tally>& tallies) {
  const auto first = std::ranges::find_if(
      tallies, [](const Tally& tally) { return tally.row.topic && tally.row.topic != Topic::memory; });
  return first == tallies.end() ? nullptr : &first->row;
}

std::vector<std::string> kernels_with_other_code(const Comparison& comparison, const std::vector<Tally>& tallies) {
  std::array<std::map<std::string, std::set<std::string_view>>, 2> images;
  for (const int side : {0, 1})
    for (const Process* process : comparison.runs[side]->processes())
      for (const auto& [id, kernel] : process->kernels)
        if (!kernel.image.empty()) images[side][printable(kernel.signature)].insert(kernel.image);
  std::vector<std::string> kernels;
  for (const Tally& tally : tallies) {
    const std::string& kernel = tally.row.kernel;
    if (tally.row.topic != Topic::shape || std::ranges::count(kernels, kernel) != 0) continue;
    const auto &in_a = images[0][kernel], &in_b = images[1][kernel];
    if (!in_a.empty() && !in_b.empty() && in_a != in_b) kernels.push_back(kernel);
  }
  return kernels;
}

}  // namespace

void describe_work(const Comparison& comparison, const std::vector<Tally>& tallies, Report& report) {
  const SummaryRow* const first = first_on_work(tallies);
  report.sizes_lead =
      first && first->edit == Edit::changed && first->topic >= Topic::scalar && first->topic <= Topic::copy;
  // Where the runs part earlier, other code follows from that.
  if (first && first->topic == Topic::shape) report.other_code = kernels_with_other_code(comparison, tallies);
  if (first && std::ranges::count(report.other_code, first->kernel) == 0) report.other_code.clear();
  std::vector<Group> groups = groups_of(tallies);
  sort_stably(groups, [](const Group& x, const Group& y) { return x.grouping < y.grouping; });
  // Each topic in turn, so that one with many rows crowds out no other.
  std::map<Topic, size_t> taken;
  std::vector<std::pair<std::pair<size_t, int>, const Group*>> turns;
  for (const Group& group : groups) {
    size_t& turn = taken[group.topic()];
    turns.push_back({{turn, report.place_of(group.topic())}, &group});
    ++turn;
  }
  sort_stably(turns);
  for (const auto& [turn, group] : turns) report.work.push_back(group->row());
}

Sequels count_sequels(const std::vector<Tally>& tallies) {
  std::map<std::string, std::set<const Occurrence*>> by_function;
  const bool is_work_same =
      std::ranges::none_of(tallies, [](const Tally& tally) { return tally.row.topic.has_value(); });
  for (const Tally& tally : tallies)
    if (tally.row.follows || is_work_same)
      by_function[tally.row.function].insert(tally.occurrences.begin(), tally.occurrences.end());
  Sequels sequels;
  for (const auto& [function, occurrences] : by_function) {
    sequels.functions.emplace_back(function, calls_in(occurrences));
    sequels.calls += sequels.functions.back().second;
  }
  sort_stably(sequels.functions, [](const auto& x, const auto& y) { return x.second > y.second; });
  return sequels;
}

}  // namespace cudump::diff
