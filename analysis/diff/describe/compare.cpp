#include <algorithm>

#include "analysis/diff/describe/describe.h"
#include "analysis/diff/diff.h"
#include "base/text.h"

namespace cudump::diff {
namespace {

std::map<std::string, std::string> setup_of(const Process& process) {
  std::map<std::string, std::string> setup = process.setup;
  setup.insert(process.environment.begin(), process.environment.end());
  std::string& command = setup["command"];
  for (const std::string& word : process.command) command += (command.empty() ? "" : " ") + word;
  return setup;
}

void compare_setup(const Match& match, std::vector<Change>& changes) {
  std::map<std::string, Change> found;
  for (const MatchSide* side : {&match.a, &match.b}) {
    if (!side->process.process) continue;
    for (const auto& [key, value] : setup_of(*side->process.process)) {
      Change& change = found.try_emplace(key, Change{printable(key), "(none)", "(none)"}).first->second;
      (side == &match.a ? change.before : change.after) = printable(value);
    }
  }
  const bool is_paired = match.a.process.process && match.b.process.process;
  for (const auto& [key, change] : found) {
    const auto is_it = [&, &wanted = change](const Change& known) {
      return std::tie(known.path, known.before, known.after) == std::tie(wanted.path, wanted.before, wanted.after);
    };
    if (change.before != change.after && (is_paired || key == "command") &&
        std::none_of(changes.begin(), changes.end(), is_it))
      changes.push_back(change);
  }
}

std::unordered_set<uint64_t> shared_positions(std::array<Run*, 2> runs, const Rules& rules) {
  std::array<std::unordered_set<uint64_t>, 2> positions;
  on_both_sides([&](int side) {
    Flattener flattener(*runs[side], rules);
    for (const auto source = runs[side]->read(); const Call* call = source->next();)
      if (flattener.flatten(*call, {}))
        for (const Leaf& leaf : flattener.leaves()) positions[side].insert(leaf.position);
  });
  std::erase_if(positions[0], [&](uint64_t position) { return !positions[1].contains(position); });
  return std::move(positions[0]);
}

}  // namespace

Report report_of(const Comparison& comparison, bool opaque_counts) {
  const auto& [a, b] = comparison.runs;
  Report report;
  report.a = {"", comparison.sides[0].calls, comparison.sides[0].compared, a->notices()};
  report.b = {"", comparison.sides[1].calls, comparison.sides[1].compared, b->notices()};
  report.noisy_values = comparison.rules.noisy.size();
  if (!a->is_text() && !b->is_text())
    for (const Match& match : comparison.matches) compare_setup(match, report.setup);
  describe_differences(comparison, opaque_counts, report);
  return report;
}

Result<Report> compare(Run& a, Run& b, std::span<Run* const> noise, const Options& options) {
  Rules rules{options};
  rules.go_by_tensor_if(has_tensors(a) && has_tensors(b) &&
                        std::ranges::all_of(noise, [](const Run* run) { return has_tensors(*run); }));
  if (a.is_text() || b.is_text()) rules.shared = shared_positions({&a, &b}, rules);
  CUDUMP_TRY(learn_noise(a, b, noise, rules));
  Comparison comparison(a, rules);
  CUDUMP_TRY(comparison.load(b));
  Report report = report_of(comparison, options.strict || !noise.empty());
  if (options.filter != FilterOptions{} && report.a.compared + report.b.compared == 0)
    return fail("no call of either run passes the filters");
  return report;
}

}  // namespace cudump::diff
