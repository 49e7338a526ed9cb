
#include <fmt/core.h>

#include <algorithm>

#include "analysis/diff/report/for_people.h"
#include "analysis/diff/report/render.h"
#include "analysis/diff/report/shorten.h"
#include "base/html.h"
#include "base/text.h"

namespace cudump::diff {
namespace {

using html::escaped;

constexpr size_t open_hunks = 3, open_summary = 25, most_in_page = 5'000, longest_open_value = 100;

constexpr std::string_view page_style = R"(
:root { --old: #ffeceb; --old-mark: #ffc2bd; --new: #e4f9e9; --new-mark: #a6e8b6; }
@media (prefers-color-scheme: dark) {
  :root { --old: #331c1e; --old-mark: #762b2e; --new: #152b1d; --new-mark: #1f5c33; }
}
th.topic { width: 5em; }
th.place { width: 14em; }
td.seq, .same { color: var(--faint); }
.changed .a, .removed .a { background: var(--old); }
.changed .b, .inserted .b { background: var(--new); }
.removed .b, .inserted .a, .changes td { background: var(--panel); }
mark, del, ins { color: inherit; text-decoration: none; border-radius: 2px; }
del, .a mark { background: var(--old-mark); }
ins, .b mark { background: var(--new-mark); }
summary { cursor: pointer; }
body > details { margin: .6rem 0; }
body > details > summary { margin-bottom: .3rem; }
td details, td summary { display: inline; }
td summary { text-decoration: underline dotted; }
td details[open] > summary { color: var(--faint); }
)";

// A long value opens on a click.
std::string folded(std::string_view text, std::string_view brief) {
  if (text == brief) return escaped(text);
  return fmt::format("<details><summary>{}</summary>{}</details>", escaped(brief), escaped(text));
}

std::string marked(const std::string& html, bool changed) { return changed ? "<mark>" + html + "</mark>" : html; }

std::string change_html(const Change& change) {
  const Change brief = shorten_values(change, 2 * longest_open_value);
  return fmt::format("<b>{}</b>: <del>{}</del> → <ins>{}</ins>{}", escaped(change.path),
                     folded(change.before, brief.before), folded(change.after, brief.after),
                     change.opaque ? " (opaque)" : "");
}

std::string call_cells(const std::optional<ShownCall>& call, char side, char mark) {
  if (!call) return fmt::format(R"(<td class="{0}"></td><td class="{0}"></td>)", side);
  constexpr size_t deepest_indent = 8;
  std::string html = fmt::format(
      R"(<td class="{0} number seq" title="process {1}, thread {2}">{3} {4}</td><td class="{0}">{5:{6}}<b>{7}</b>()",
      side, escaped(call->process.label()), call->tid, mark, call->seq, "",
      2 * std::min<size_t>(call->depth, deepest_indent), escaped(call->name));
  for (const ShownCall::Argument& argument : call->arguments) {
    if (&argument != call->arguments.data()) html += ", ";
    if (!argument.name.empty()) html += escaped(argument.name) + ": ";
    html += marked(folded(argument.text, shorten(argument.text, longest_open_value)), argument.changed);
  }
  return html + ") -&gt; " + marked(escaped(call->result), call->result_changed) +
         (call->origin.empty() ? "" : "<br><i>" + escaped(call->origin) + "</i>") + "</td>";
}

std::string calls_table(const std::vector<Row>& rows) {
  std::string html = R"(<table><tr><th class="number">Call<th>A<th class="number">Call<th>B</tr>)";
  for (const Row& row : rows) {
    const char mark = edit_mark(row.edit);
    html += fmt::format("\n<tr class=\"{}\">{}{}</tr>", edit_name(row.edit), call_cells(row.a, 'a', mark),
                        call_cells(row.b, 'b', mark));
    if (row.changes.empty()) continue;
    html += R"(<tr class="changes"><td></td><td colspan="3">)";
    for (const Change& change : for_people(row.changes)) html += "<div>" + change_html(change) + "</div>";
    if (row.more_changes != 0) html += "… " + counted(row.more_changes, "more change");
    html += "</td></tr>";
  }
  return html + "</table>\n";
}

std::string hunk_html(const Hunk& hunk) {
  return calls_table(hunk.rows) + (hunk.goes_on ? "<p class=\"note\">More differences follow directly.</p>\n" : "");
}

std::string hunk_title(const Hunk& hunk) {
  for (const Row& row : hunk.rows) {
    if (row.edit == Edit::same || (!row.a && !row.b)) continue;
    const ShownCall& call = row.a ? *row.a : *row.b;
    return fmt::format("{} {}, at call {} of {} (process {}, thread {})", escaped(call.name), edit_name(row.edit),
                       call.seq, row.a ? 'A' : 'B', escaped(call.process.label()), call.tid);
  }
  return {};
}

std::string subject_html(const SummaryRow& row) {
  return fmt::format("<b>{}</b> {}", escaped(row.function),
                     folded(row.kernel, shorten_kernel(row.kernel, longest_open_value / 2)));
}

std::string place_html(const SummaryRow& row) {
  return first_place(row) + (row.line.empty() ? "" : "<br><i>" + escaped(row.line) + "</i>");
}

std::string summary_table(const std::vector<SummaryRow>& rows, size_t start, size_t end) {
  std::string html = R"(<table><tr><th class="number">Calls<th>Function<th>Difference<th class="place">First at</tr>)";
  for (size_t index = start; index < std::min(end, rows.size()); ++index) {
    const SummaryRow& row = rows[index];
    std::string difference(row.edit == Edit::same ? "opaque bytes" : fate_of_calls(row));
    if (!row.change.path.empty()) difference = change_html(row.change) + (row.uniform ? "" : ", and other values");
    for (const Change& word : for_people(row.words)) difference += "<div>" + change_html(word) + "</div>";
    html += fmt::format("\n<tr><td class=\"number\">{}</td><td>{}</td><td>{}</td><td>{}</td></tr>", row.count,
                        subject_html(row), difference, place_html(row));
  }
  return html + "</table>\n";
}

std::string summary_html(std::string_view title, const std::vector<SummaryRow>& rows) {
  if (rows.empty()) return {};
  std::string html = fmt::format("<h2>{}</h2>\n{}", title, summary_table(rows, 0, open_summary));
  if (rows.size() > open_summary)
    html += fmt::format("<details><summary>{}</summary>{}</details>\n",
                        counted(std::min(rows.size(), most_in_page) - open_summary, "more row"),
                        summary_table(rows, open_summary, most_in_page));
  if (rows.size() > most_in_page)
    html += fmt::format("<p class=\"note\">--json has {}.</p>\n", counted(rows.size() - most_in_page, "more row"));
  return html;
}

std::string work_table(const std::vector<WorkRow>& rows) {
  std::string html = R"(<table><tr><th class="number">Calls<th class="topic">What<th>Function<th>Difference)"
                     R"(<th class="place">First at</tr>)";
  for (size_t index = 0; index < std::min(rows.size(), most_in_page); ++index) {
    const SummaryRow& row = rows[index].example;
    const std::string difference = row.change.path.empty()
                                       ? std::string(fate_of_calls(row))
                                       : change_html(for_people(row.change)) + remark_on(rows[index]);
    html += fmt::format("\n<tr><td class=\"number\">{}</td><td>{}</td><td>{}{}</td><td>{}</td><td>{}</td></tr>",
                        row.count, topic_name(row.topic.value_or(Topic::kernel)), subject_html(row),
                        other_subjects(rows[index]), difference, place_html(row));
  }
  return html + "</table>\n";
}

std::string work_html(const Report& report) {
  if (!report.calls_differ() && !report.placement.differs()) return {};
  std::string html = "<h2>Work</h2>\n";
  const auto rest = report.work.begin() + static_cast<ptrdiff_t>(std::min(report.work.size(), open_summary));
  html += report.work.empty() ? fmt::format("<p>{}</p>\n", same_work) : work_table({report.work.begin(), rest});
  if (rest != report.work.end())
    html += fmt::format("<details><summary>{}</summary>{}</details>\n",
                        counted(report.work.size() - open_summary, "more row"), work_table({rest, report.work.end()}));
  if (!report.other_code.empty()) html += fmt::format("<p>{}</p>\n", escaped(other_code_line(report)));
  if (report.sequels.calls != 0 && report.work.empty())
    html += fmt::format("<p>{}</p>\n", escaped(sequels_line(report)));
  else if (report.sequels.calls != 0)
    html += fmt::format("<details><summary>{}</summary>{}</details>\n",
                        escaped(shorten(sequels_line(report), 2 * longest_open_value)),
                        summary_table(for_people(report.summary, true), 0, most_in_page));
  if (report.placement.differs())
    html += fmt::format("<p class=\"note\">{}</p>\n", escaped(placement_line(report.placement)));
  return html;
}

std::string setup_html(const std::vector<Change>& setup) {
  if (setup.empty()) return {};
  std::string html = "<h2>Set-up</h2>\n<table>";
  for (const Change& change : setup) html += "<tr><td>" + change_html(change) + "</td></tr>\n";
  return html + "</table>\n";
}

std::string data_html(const DataDifference& first) {
  std::string html = "<h2>First different data</h2>\n" + calls_table({first.row});
  for (const std::string& sentence : explain(first)) html += fmt::format("<p>{}</p>\n", escaped(sentence));
  if (first.capture.empty()) return html;
  return html + fmt::format("<p>{} <code>{}</code></p>\n", capture_title(first), escaped(first.capture));
}

std::string later_hunks_html(const Report& report) {
  if (report.hunks.size() < 2) return {};
  std::string html = "<h2>Later divergences</h2>\n";
  for (size_t index = 1; index < report.hunks.size(); ++index)
    html += fmt::format("<details{}><summary>{}</summary>{}</details>\n", index < open_hunks ? " open" : "",
                        hunk_title(report.hunks[index]), hunk_html(report.hunks[index]));
  if (report.more_hunks) html += "<p class=\"note\">There are more. The summary counts them all.</p>\n";
  return html;
}

}  // namespace

std::string report_html(const Report& report) {
  const std::string name_a = escaped(printable(report.a.name)), name_b = escaped(printable(report.b.name));
  std::string html =
      html::page_start(printable(fmt::format("cudump diff {} {}", report.a.name, report.b.name)), page_style);
  html += fmt::format("<h1>{}</h1>\n", verdict(report));
  html += fmt::format("<p><del>A</del> <b>{}</b> ({})<br><ins>B</ins> <b>{}</b> ({})</p>\n", name_a,
                      size_of_run(report.a), name_b, size_of_run(report.b));
  if (report.unrelated) html += fmt::format("<p class=\"warning\">{}</p>\n", unrelated_warning);
  html += work_html(report);
  if (report.data.first) html += data_html(*report.data.first);
  if (report.first_work && !is_first_divergence(report, *report.first_work))
    html += "<h2>First difference in work</h2>\n" + calls_table({*report.first_work});
  if (!report.hunks.empty())
    html += fmt::format("<h2>First divergence</h2>\n<p class=\"note\">{}</p>\n{}", hunk_title(report.hunks.front()),
                        hunk_html(report.hunks.front()));
  if (report.first_result) html += "<h2>First different result</h2>\n" + calls_table({*report.first_result});
  html += setup_html(report.setup);
  html += summary_html("Summary", for_people(report.summary));
  html += summary_html(opaque_title(report), report.opaque);
  if (!report.opaque.empty()) html += fmt::format("<p class=\"note\">{}</p>\n", opaque_hint);
  if (const auto notices = all_notices(report); !notices.empty()) {
    html += "<h2>Notices</h2>\n<ul>";
    for (const std::string& notice : notices) html += "<li>" + escaped(notice) + "</li>\n";
    html += "</ul>\n";
  }
  return html + later_hunks_html(report) + "</html>\n";
}

}  // namespace cudump::diff
