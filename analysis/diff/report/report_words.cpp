#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analysis/diff/report/render.h"
#include "base/text.h"
#include "formatters/render/short_text.h"

namespace cudump::diff {

std::string_view edit_name(Edit edit) {
  constexpr std::array names{"same", "changed", "removed", "inserted"};
  return names[static_cast<size_t>(edit)];
}

char edit_mark(Edit edit) { return " ~-+"[static_cast<size_t>(edit)]; }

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

std::string_view topic_name(Topic topic) {
  constexpr std::array names{"result", "kernel", "scalar", "shape", "copy", "order", "memory", "pointer"};
  return names[static_cast<size_t>(topic)];
}

std::string remark_on(const WorkRow& row) {
  if (!row.factor.empty()) return fmt::format(", all ×{}", row.factor);
  return row.example.uniform ? "" : ", and others";
}

std::string other_subjects(const WorkRow& row) {
  return row.subjects == 1 ? ""
                           : " and " + counted(row.subjects - 1, row.example.kernel.empty() ? "other" : "more kernel");
}

std::string sequels_line(const Report& report) {
  const Sequels& sequels = report.sequels;
  std::vector<std::string> functions;
  functions.reserve(sequels.functions.size());
  for (const auto& [function, calls] : sequels.functions) functions.push_back(fmt::format("{} ({})", function, calls));
  if (report.work.empty())
    return fmt::format("{}: {}", counted(sequels.calls, "other call differs", "other calls differ"),
                       fmt::join(functions, ", "));
  return fmt::format("With it, {}: {}",
                     counted(sequels.calls, "look-up, query or load differs", "look-ups, queries and loads differ"),
                     fmt::join(functions, ", "));
}

std::string other_code_line(const Report& report) {
  const size_t others = report.other_code.size() - 1;
  return fmt::format("Other code, as when an autotuner chooses otherwise: {}{}", short_name(report.other_code.front()),
                     others == 0 ? "" : " and " + counted(others, "more kernel"));
}

std::string placement_line(const Placement& placement) {
  std::vector<std::string> parts;
  if (placement.blocks != 0)
    parts.push_back(fmt::format("{} ({} → {})",
                                counted(placement.blocks, "block lies elsewhere", "blocks lie elsewhere"),
                                placement.before, placement.after));
  if (placement.swapped_events != 0)
    parts.push_back(counted(placement.swapped_events, "call takes another event", "calls take another event"));
  return fmt::format("Placement (counted only with --strict): {}", fmt::join(parts, "; "));
}

bool is_first_divergence(const Report& report, const Row& row) {
  if (report.hunks.empty()) return false;
  const auto seq_of = [](const std::optional<ShownCall>& call) { return call ? call->seq : 0; };
  for (const Row& first : report.hunks.front().rows)
    if (first.edit != Edit::same) return seq_of(first.a) == seq_of(row.a) && seq_of(first.b) == seq_of(row.b);
  return false;
}

static uint64_t opaque_calls(const Report& report) {
  uint64_t calls = 0;
  for (const SummaryRow& row : report.opaque) calls += row.count;
  return calls;
}

std::string opaque_title(const Report& report) {
  return fmt::format("Opaque bytes differ in {} (not counted)", counted(opaque_calls(report), "call"));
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
  if (report.data.noisy != 0)
    notices.push_back(fmt::format("--noise: left out the data of {}", counted(report.data.noisy, "call")));
  if (report.data.one_sided != 0)
    notices.push_back(fmt::format("only one run has the checksums of {}", counted(report.data.one_sided, "call")));
  return notices;
}

std::vector<std::string> explain(const DataDifference& first) {
  const std::string sizes = first.bytes_a == first.bytes_b
                                ? counted(first.bytes_a, "byte")
                                : fmt::format("{} in A, {} in B", counted(first.bytes_a, "byte"), first.bytes_b);
  std::vector<std::string> lines{
      fmt::format("{} ({}).", first.is_launch ? "The launch wrote other data" : "The copy carried other data", sizes)};
  if (first.is_replaced)
    lines.push_back(fmt::format("It is another kernel in B{}.", first.memory_equal ? ", which got equal memory" : ""));
  else if (!first.arguments_equal)
    lines.emplace_back("Its inputs were not equal: its arguments differ.");
  else if (!first.is_launch)
    lines.emplace_back(
        "Its inputs were not equal: its source differs, from the host or from memory that no compared call wrote.");
  else if (!first.memory_equal)
    lines.emplace_back("Its inputs were not equal: memory that it reaches differed before it ran.");
  else if (!first.opaque_equal)
    lines.emplace_back(
        "Its inputs were still equal, but for opaque bytes in its parameters: --noise or --strict shows those.");
  else
    lines.emplace_back(
        "Its inputs were still equal: its code differs, it is not deterministic, or it reads unwritten memory.");
  return lines;
}

std::string capture_title(const DataDifference& first) {
  if (first.row.b && first.row.b->seq == first.capture_seq) return "To capture it:";
  return fmt::format("To capture the first launch that differs after it (B {}):", first.capture_seq);
}

std::string verdict(const Report& report) {
  const DataReport& data = report.data;
  const std::string reservation =
      report.opaque.empty() ? "" : " but for opaque bytes in " + counted(opaque_calls(report), "call");
  if (!report.different())
    return fmt::format("The runs are the same{}: {} matched{}.", reservation, counted(report.same, "call"),
                       data.compared == 0 ? "" : fmt::format(", {} of them in their data too", data.compared));
  const std::string of_data = fmt::format("differs in {} of {} copies and launches.", data.different, data.compared);
  if (!report.calls_differ()) return "The runs make the same calls, but their data " + of_data;
  return fmt::format("The runs differ: {} changed, {} only in A, {} only in B, {} the same.{}", report.changed,
                     report.removed, report.inserted, report.same, data.compared == 0 ? "" : " Data " + of_data);
}

}  // namespace cudump::diff
