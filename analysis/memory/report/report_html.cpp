#include <algorithm>

#include "analysis/memory/report/chart.h"
#include "analysis/memory/report/report.h"
#include "analysis/memory/report/tensor_report.h"
#include "base/html.h"
#include "base/sorting.h"
#include "base/text.h"

namespace cudump::memory {
namespace {

using html::escaped;

constexpr size_t coloured_lines = 8, most_lines_in_page = 500;

constexpr std::string_view style = R"(
:root { --alarm: #c42b2b; }
@media (prefers-color-scheme: dark) { :root { --alarm: #ff8a80; } }
body { max-width: 80rem; }
svg { width: 100%; font-size: 13px; fill: var(--text); }
.axis { fill: var(--faint); }
.grid { stroke: var(--line); }
.band { fill: var(--colour); }
.band:hover { filter: brightness(1.15); }
.outline, .marker { fill: none; stroke: var(--text); stroke-width: 1.5; }
.marker { stroke-dasharray: 4 3; }
.marker.refusal { stroke: var(--alarm); }
text.refusal { fill: var(--alarm); }
th.number { width: 10em; }
.key { display: inline-block; width: .9em; height: .9em; margin-right: .6em; background: var(--colour); }
.c0 { --colour: #4e79a7; } .c1 { --colour: #f28e2b; } .c2 { --colour: #59a14f; } .c3 { --colour: #b07aa1; }
.c4 { --colour: #76b7b2; } .c5 { --colour: #edc948; } .c6 { --colour: #9c755f; } .c7 { --colour: #ff9da7; }
.others { --colour: #939ba4; }
)";

// What is drawn of a device: its tensors if it has any, and else its allocations.
class DeviceSection {
 public:
  explicit DeviceSection(const Report::Device& device)
      : device_(device),
        tally_(device.tensors ? device.tensors->tally() : device.blocks->tally()),
        slices_(tally_.over_time()),
        peak_(tally_.at_peak()) {
    rank_lines();
  }

  std::string html() const {
    return fmt::format("<h2>{}</h2>\n{}{}<p class=\"note\">{}</p>\n{}", escaped(device_.title()), summary(),
                       chart_svg(chart()), caption(), table());
  }

 private:
  // By the most that each holds at any moment drawn.
  void rank_lines() {
    std::map<LineId, uint64_t> most;
    for (const Holdings& slice : slices_)
      for (const Holding& holding : slice.lines) most[holding.line] = std::max(most[holding.line], holding.bytes);
    for (const auto& [line, bytes] : most) ranked_.push_back(line);
    sort_stably(ranked_, std::greater(), [&](LineId line) { return most.at(line); });
  }

  static Amount amount_of(const Holdings& holdings, LineId line) {
    const auto found = std::ranges::find(holdings.lines, line, &Holding::line);
    return found == holdings.lines.end() ? Holding() : *found;
  }
  static std::string colour_of(size_t rank) { return rank < coloured_lines ? fmt::format("c{}", rank) : "others"; }
  const Refusal* tensor_refusal() const {
    return device_.tensors && device_.tensors->last_refusal() ? &*device_.tensors->last_refusal() : nullptr;
  }
  std::optional<int64_t> refusal_time() const {
    if (tensor_refusal()) return tensor_refusal()->time;
    if (device_.blocks->first_refusal()) return device_.blocks->first_refusal()->time;
    return std::nullopt;
  }

  Chart chart() const {
    Chart chart{.slice_length = tally_.slice_length()};
    Chart::Series others{"others", "band others"};
    for (const Holdings& slice : slices_) others.bytes.push_back(slice.bytes);
    for (size_t rank = 0; rank < std::min(ranked_.size(), coloured_lines); ++rank) {
      Chart::Series band{(*device_.lines)[ranked_[rank]].place, "band " + colour_of(rank)};
      for (size_t at = 0; at < slices_.size(); ++at) {
        band.bytes.push_back(amount_of(slices_[at], ranked_[rank]).bytes);
        others.bytes[at] -= band.bytes.back();
      }
      chart.bands.push_back(std::move(band));
    }
    if (ranked_.size() > coloured_lines) chart.bands.push_back(std::move(others));

    chart.outline = {device_.tensors ? "reserved" : "allocated", "outline"};
    for (const Holdings& slice : device_.tensors ? device_.tensors->reserved().over_time() : slices_)
      chart.outline.bytes.push_back(slice.bytes);
    const int64_t peak_time = device_.tensors ? device_.tensors->peak().time : device_.blocks->peak().time;
    chart.markers.push_back({"peak, " + size_text(peak_.bytes), "peak", peak_time});
    if (const std::optional<int64_t> time = refusal_time())
      chart.markers.push_back({"out of memory", "refusal", *time});
    return chart;
  }

  std::string summary() const {
    const std::string at_peak = device_.tensors ? moment_text(device_.tensors->peak())
                                                : size_text(peak_.bytes) + " in " + counted(peak_.count, "allocation");
    std::string html = fmt::format("<p>At the peak: {}.</p>\n", at_peak);
    if (const Refusal* const refusal = tensor_refusal())
      html += fmt::format("<p class=\"warning\">At the last refusal, of {}: {}.</p>\n", size_text(refusal->asked),
                          moment_text(*refusal));
    if (!device_.growth) return html;
    const Growth& growth = *device_.growth;
    const std::string under = growth.loop_line ? " Most of it is made under " + loop_line_text(growth) + "." : "";
    return html + fmt::format("<p class=\"warning\">Tensors grow: {}.{}</p>\n", growth_text(growth), escaped(under));
  }

  std::string caption() const {
    const std::string_view subject =
        device_.tensors
            ? "Live tensors, by the line that made them. The outline is the memory that their allocator has reserved."
            : "The driver's allocations, by the line or function that made them.";
    return fmt::format("{} Each {} is drawn at its highest.", subject, time_text(tally_.slice_length()));
  }

  std::string table() const {
    std::string html = fmt::format(R"(<table><tr><th>Made<th class="number">At the peak<th class="number">{})",
                                   device_.tensors ? "Tensors" : "Allocations");
    if (tensor_refusal()) html += R"(<th class="number">At the refusal)";
    if (device_.growth) html += R"(<th class="number">Growth a round)";
    html += "</tr>\n";
    for (size_t rank = 0; rank < std::min(ranked_.size(), most_lines_in_page); ++rank) html += row(rank);
    html += "</table>\n";
    if (ranked_.size() <= most_lines_in_page) return html;
    return html + fmt::format("<p class=\"note\">The table leaves out {}.</p>\n",
                              counted(ranked_.size() - most_lines_in_page, "smaller line"));
  }

  std::string row(size_t rank) const {
    const LineId id = ranked_[rank];
    const Line& line = (*device_.lines)[id];
    const Amount at_peak = amount_of(peak_, id);
    std::vector<std::string> cells{size_text(at_peak.bytes), std::to_string(at_peak.count)};
    if (tensor_refusal()) cells.push_back(size_text(amount_of(tensor_refusal()->alive, id).bytes));
    if (device_.growth) {
      const Growth::OfLine* const gain = device_.growth->of_line(id);
      cells.push_back(gain ? '+' + size_text(gain->bytes_per_round()) : "");
    }
    std::string html = fmt::format(R"(<tr><td title="{}"><span class="key {}"></span>{}</td>)",
                                   escaped(line.origin.whole_line()), colour_of(rank), escaped(line.place));
    for (const std::string& cell : cells) html += fmt::format(R"(<td class="number">{}</td>)", cell);
    return html + "</tr>\n";
  }

  const Report::Device& device_;
  const Tally& tally_;
  std::vector<Holdings> slices_;
  Holdings peak_;
  std::vector<LineId> ranked_;
};

}  // namespace

std::string report_html(const Report& report, std::string_view trace_name) {
  const std::string title = "Device memory of " + printable(trace_name);
  std::string page = html::page_start(title, style) + fmt::format("<h1>{}</h1>\n", escaped(title));
  for (const std::string& doubt : report.doubts)
    page += fmt::format("<p class=\"warning\">The figures may be wrong, as {}.</p>\n", escaped(printable(doubt)));
  if (report.devices.empty()) page += "<p>No device memory is allocated.</p>\n";
  for (const Report::Device& device : report.devices) page += DeviceSection(device).html();
  return page + "</html>\n";
}

}  // namespace cudump::memory
