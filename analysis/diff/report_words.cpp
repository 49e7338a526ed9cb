#include "analysis/diff/report_words.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "trace/text.h"

namespace cudump::diff {

std::string_view edit_name(Edit edit) {
  constexpr std::array names{"same", "changed", "removed", "inserted"};
  return names[static_cast<size_t>(edit)];
}

char edit_mark(Edit edit) { return " ~-+"[static_cast<size_t>(edit)]; }

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string size_of_run(const SideInfo& side) {
  return counted(side.calls, "call") + (side.compared == side.calls ? "" : fmt::format(", {} compared", side.compared));
}

std::string first_place(const SummaryRow& row) {
  if (row.first_b == 0) return fmt::format("A {}", row.first_a);
  if (row.first_a == 0) return fmt::format("B {}", row.first_b);
  return fmt::format("A {}, B {}", row.first_a, row.first_b);
}

std::string_view fate_of_calls(const SummaryRow& row) {
  constexpr std::array fates{"", "changed, not itemised", "only in A", "only in B"};
  return fates[static_cast<size_t>(row.edit)];
}

std::string opaque_title(const Report& report) {
  uint64_t calls = 0;
  for (const SummaryRow& row : report.opaque) calls += row.count;
  return fmt::format("Opaque bytes differ in {} (not counted)", counted(calls, "call"));
}

std::vector<std::string> all_notices(const Report& report) {
  std::vector<std::string> notices;
  const auto has = [](const SideInfo& side, const std::string& notice) {
    return std::ranges::find(side.notices, notice) != side.notices.end();
  };
  notices.reserve(report.a.notices.size());
  for (const std::string& notice : report.a.notices)
    notices.push_back((has(report.b, notice) ? "A and B: " : "A: ") + printable(notice));
  for (const std::string& notice : report.b.notices)
    if (!has(report.a, notice)) notices.push_back("B: " + printable(notice));
  if (report.noisy_values != 0)
    notices.push_back(fmt::format("--noise: left out {} as noise", counted(report.noisy_values, "value")));
  return notices;
}

std::string verdict(const Report& report) {
  if (!report.different()) return fmt::format("The runs are the same: {} matched.", counted(report.same, "call"));
  return fmt::format("The runs differ: {} changed, {} only in A, {} only in B, {} the same.", report.changed,
                     report.removed, report.inserted, report.same);
}

}  // namespace cudump::diff
