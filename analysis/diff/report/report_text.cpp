
#include <fmt/core.h>

#include <algorithm>

#include "analysis/diff/report/render.h"
#include "analysis/diff/report/shorten.h"
#include "analysis/diff/report/text_page.h"
#include "base/text.h"

namespace cudump::diff {
namespace {

constexpr size_t deepest_indent = 4;
constexpr size_t most_setup = 8, most_rows = 12, most_changes = 6, most_summary = 30, most_opaque = 5;

std::string seq_of(const std::optional<ShownCall>& call) { return call ? std::to_string(call->seq) : ""; }

class TextWriter : TextPage {
 public:
  TextWriter(const Report& report, bool color)
      : TextPage(color, std::to_string(std::max(report.a.calls, report.b.calls)).size(), "--html or --json"),
        report_(report) {}

  std::string write() {
    side("A", report_.a, red);
    side("B", report_.b, green);
    if (report_.unrelated) line(paint(marked, unrelated_warning));
    section("Set-up", report_.setup, most_setup, "difference", [&](const Change& change) { change_line(2, change); });
    first_data();
    divergence();
    first_result();
    summary("Summary", report_.summary, most_summary);
    summary(opaque_title(report_), report_.opaque, most_opaque);
    if (!report_.opaque.empty()) line("  " + std::string(opaque_hint));
    notices(all_notices(report_));
    line("\n" + paint(bold, verdict(report_)));
    return std::move(out_);
  }

 private:
  void side(std::string_view letter, const SideInfo& info, std::string_view style) {
    const std::string size = size_of_run(info);
    line(
        fmt::format("{}: {} ({})", paint(style, letter), shorten(printable(info.name), width - size.size() - 6), size));
  }

  std::string call_text(const ShownCall& call, Edit edit) const {
    std::string text = call.name + "(";
    for (const ShownCall::Argument& argument : call.arguments) {
      if (&argument != call.arguments.data()) text += ", ";
      text +=
          paint(argument.changed ? marked : plain, (argument.name.empty() ? "" : argument.name + ": ") + argument.text);
    }
    text += ") -> " + paint(call.result_changed ? marked : plain, call.result);
    return edit == Edit::changed ? text : paint(color_of(edit), text);
  }

  void origin_lines(const Row& row, size_t indent) {
    const bool differ = row.a && row.b && row.a->origin != row.b->origin;
    for (const auto& [side, call] : {std::pair("A ", &row.a), std::pair("B ", &row.b)}) {
      if (!*call || (*call)->origin.empty()) continue;
      line(std::string(indent, ' ') + paint(faint, shorten((differ ? side : "") + (*call)->origin, width - indent)));
      if (!differ) return;
    }
  }

  void row_lines(const Row& row) {
    if (!row.a && !row.b) return;
    const ShownCall& call = row.a ? *row.a : *row.b;
    const std::string gutter =
        fmt::format("{} {:>{}} {:>{}}  {:{}}", edit_mark(row.edit), seq_of(row.a), digits_, seq_of(row.b), digits_, "",
                    2 * std::min<size_t>(call.depth, deepest_indent));
    line(paint(color_of(row.edit), gutter) + call_text(shorten_call(call, width - gutter.size()), row.edit));
    if (row.edit != Edit::same) origin_lines(row, gutter.size() + 4);
    const size_t shown = std::min(row.changes.size(), most_changes);
    for (size_t index = 0; index < shown; ++index) change_line(gutter.size() + 4, row.changes[index]);
    left_out(gutter.size() + 4, row.changes.size() - shown + row.more_changes, "change");
  }

  void calls_title(std::string_view name, const Row& row) {
    std::string places;
    for (const auto& [letter, call] : {std::pair('A', &row.a), std::pair('B', &row.b)})
      if (*call)
        places += fmt::format("{}{}: process {}, thread {}", places.empty() ? "" : "; ", letter,
                              (*call)->process.label(), (*call)->tid);
    line(fmt::format("\n{} {}", paint(bold, name), paint(faint, "(" + places + ")")));
    line(paint(faint, fmt::format("  {:>{}} {:>{}}", 'A', digits_, 'B', digits_)));
  }

  void divergence() {
    if (report_.hunks.empty()) return;
    const Hunk& hunk = report_.hunks.front();
    const auto differs = [](const Row& row) { return row.edit != Edit::same; };
    const auto first = std::ranges::find_if(hunk.rows, differs);
    if (first == hunk.rows.end()) return;
    calls_title("First divergence", *first);
    const auto end = hunk.rows.begin() + static_cast<ptrdiff_t>(std::min(hunk.rows.size(), most_rows));
    std::for_each(hunk.rows.begin(), end, [&](const Row& row) { row_lines(row); });
    if (hunk.goes_on || std::any_of(end, hunk.rows.end(), differs)) line(paint(faint, "  … more differences follow"));
  }

  void first_data() {
    if (!report_.data.first) return;
    const DataDifference& first = *report_.data.first;
    calls_title("First different data", first.row);
    row_lines(first.row);
    if (first.row.edit == Edit::same) origin_lines(first.row, 2);
    for (const std::string& sentence : explain(first)) line("  " + sentence);
    if (!first.capture.empty()) line(fmt::format("  {}\n    {}", capture_title(first), first.capture));
  }

  void first_result() {
    if (!report_.first_result) return;
    calls_title("First different result", *report_.first_result);
    row_lines(*report_.first_result);
  }

  const Report& report_;
};

}  // namespace

std::string report_text(const Report& report, bool color) { return TextWriter(report, color).write(); }

}  // namespace cudump::diff
