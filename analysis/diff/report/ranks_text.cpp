// The report of `diff --ranks`, for a terminal.
#include "analysis/diff/report/render.h"
#include "analysis/diff/report/shorten.h"
#include "analysis/diff/report/text_page.h"
#include "base/text.h"
#include "trace/calls/job.h"

namespace cudump::diff {
namespace {

constexpr size_t most_rank_rows = 10, count_digits = 4;

class RanksWriter : TextPage {
 public:
  RanksWriter(const RanksReport& report, bool color) : TextPage(color, count_digits, "--json"), report_(report) {}

  std::string write() {
    line(fmt::format("{}: {}, compared with each other", printable(report_.name), ranks_text(report_.ranks)));
    for (const RanksReport::Departure& departure : report_.departures) describe(departure);
    section("No majority agrees on these calls", report_.splits, most_rank_rows, "row", [&](const auto& split) {
      std::string groups;
      for (const auto& ranks : split.groups) groups += (groups.empty() ? "" : " against ") + ranks_text(ranks);
      line(fmt::format("  {}: {}", topic(split), shorten(groups, width / 2)));
    });
    section("Values that go by rank (not counted)", report_.own_values, most_rank_rows, "row",
            [&](const auto& split) { line("  " + topic(split)); });
    notices(report_.notices);
    line("\n" + paint(bold, verdict()));
    return std::move(out_);
  }

 private:
  static std::string topic(const RanksReport::Split& split) {
    const std::string kernel = split.kernel.empty() ? "" : " <" + shorten_kernel(split.kernel, width / 3) + ">";
    return split.function + kernel + (split.path.empty() ? "" : " " + split.path);
  }

  void describe(const RanksReport::Departure& departure) {
    if (departure.summary.empty()) return;
    summary(fmt::format("Rank {} on {} (B), against rank {} (A)", departure.rank, departure.host, report_.typical),
            departure.summary, most_rank_rows);
    line(fmt::format("  For the calls around: cudump diff {} --rank {} --rank-b {}", shell_word(report_.name),
                     report_.typical, departure.rank));
  }

  std::string verdict() const {
    if (!report_.different()) return "No rank departs from the others.";
    std::set<uint32_t> departing;
    for (const RanksReport::Departure& departure : report_.departures) departing.insert(departure.rank);
    std::string text;
    if (!departing.empty()) text += fmt::format(" Departing from the others: {}.", ranks_text(departing));
    if (!report_.silent.empty()) text += fmt::format(" No call was recorded of {}.", ranks_text(report_.silent));
    if (!report_.splits.empty()) text += " On some calls the ranks are split.";
    return text.substr(1);
  }

  const RanksReport& report_;
};

}  // namespace

std::string report_text(const RanksReport& report, bool color) { return RanksWriter(report, color).write(); }

}  // namespace cudump::diff
