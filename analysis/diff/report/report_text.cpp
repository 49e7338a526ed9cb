
#include <fmt/core.h>

#include <algorithm>

#include "analysis/diff/report/for_people.h"
#include "analysis/diff/report/render.h"
#include "analysis/diff/report/shorten.h"
#include "analysis/diff/report/text_page.h"
#include "base/sorting.h"
#include "base/text.h"

namespace cudump::diff {
namespace {

constexpr size_t deepest_indent = 4;
constexpr size_t most_work = 9, most_setup = 8, most_rows = 12, most_changes = 6, most_summary = 30, most_opaque = 5;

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
    work();
    first_data();
    first_work();
    divergence();
    first_result();
    section("Set-up", report_.setup, most_setup, "difference", [&](const Change& change) { change_line(2, change); });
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

  std::string values_text(const Change& whole, size_t columns) const {
    const Change change = shorten_values(whole, columns - columns_of(" → "));
    return fmt::format("{} → {}", paint(red, change.before), paint(green, change.after));
  }

  // What happened, and to which kernel or function.
  std::string work_text(const WorkRow& work, size_t columns) const {
    constexpr size_t shortest_subject = 20, longest_path = 28;
    const SummaryRow& row = work.example;
    const Change change = for_people(row.change);
    if (row.topic == Topic::kernel && !row.kernel_b.empty()) return values_text(with_short_names(change), columns);
    const std::string subject = row.kernel.empty() ? row.function : short_name(row.kernel);
    const std::string others = other_subjects(work), remark = remark_on(work);
    if (change.path.empty()) {
      const std::string fate = fmt::format("{}: {}", others, fate_of_calls(row));
      return shorten(subject, columns - fate.size()) + fate;
    }
    const std::string path = row.topic == Topic::result ? ": " : ", " + shorten_path(change.path, longest_path) + ": ";
    const size_t room = columns - columns_of(others + path + remark);
    const size_t for_values = columns_of(change.before + " → " + change.after);
    const std::string name = shorten(subject, std::max(shortest_subject, room - std::min(room, for_values)));
    const size_t rest = std::max(room, columns_of(name) + shortest_subject / 2) - columns_of(name);
    return name + others + path + values_text(change, rest) + remark;
  }

  void work_line(const WorkRow& work, size_t digits) {
    const SummaryRow& row = work.example;
    const std::string count = fmt::format("{} {:>{}}× ", edit_mark(row.edit), row.count, digits);
    const std::string topic = fmt::format("{:<8}", topic_name(row.topic.value_or(Topic::kernel)));
    const std::string origin = row.line.empty() ? "" : "  " + shorten(row.line, longest_line);
    const std::string text = work_text(work, width - columns_of(count + topic + origin));
    line(paint(color_of(row.edit), count) + paint(bold, topic) + text + (origin.empty() ? "" : paint(faint, origin)));
  }

  void work() {
    if (!report_.calls_differ() && !report_.placement.differs()) return;
    title("Work");
    if (report_.work.empty()) line("  " + std::string(same_work));
    if (!report_.other_code.empty()) line("  " + shorten(other_code_line(report_), width - 2));
    const size_t room = most_work - report_.placement.differs() - !report_.other_code.empty();
    std::vector<WorkRow> rows = report_.work;
    rows.resize(std::min(rows.size(), room));
    sort_stably(rows, {},
                [&](const WorkRow& row) { return report_.place_of(row.example.topic.value_or(Topic::kernel)); });
    size_t digits = 0;
    for (const WorkRow& row : rows) digits = std::max(digits, std::to_string(row.example.count).size());
    for (const WorkRow& row : rows) work_line(row, digits);
    left_out(2, report_.work.size() - rows.size(), "row");
    if (report_.sequels.calls != 0) line(paint(faint, "  " + shorten(sequels_line(report_), width - 2)));
    if (report_.placement.differs()) line(paint(faint, "  " + shorten(placement_line(report_.placement), width - 2)));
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
    const std::vector<Change> changes = for_people(row.changes);
    const size_t shown = std::min(changes.size(), most_changes);
    for (size_t index = 0; index < shown; ++index) change_line(gutter.size() + 4, changes[index]);
    left_out(gutter.size() + 4, changes.size() - shown + row.more_changes, "change");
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
    const bool is_in_work = report_.first_work && is_first_divergence(report_, *report_.first_work);
    calls_title(is_in_work ? "First divergence, in work" : "First divergence", *first);
    // What only leads up to a difference in work needs little room.
    const size_t shown = report_.first_work && !is_in_work ? most_rows / 2 : most_rows;
    const auto end = hunk.rows.begin() + static_cast<ptrdiff_t>(std::min(hunk.rows.size(), shown));
    std::for_each(hunk.rows.begin(), end, [&](const Row& row) { row_lines(row); });
    if (hunk.goes_on || std::any_of(end, hunk.rows.end(), differs)) line(paint(faint, "  … more differences follow"));
  }

  void first_work() {
    if (!report_.first_work || is_first_divergence(report_, *report_.first_work)) return;
    calls_title("First difference in work", *report_.first_work);
    row_lines(*report_.first_work);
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
