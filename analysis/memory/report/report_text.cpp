#include <algorithm>
#include <cmath>

#include "analysis/memory/report/report.h"
#include "analysis/memory/report/tensor_report.h"
#include "base/text.h"

namespace cudump::memory {
namespace {

constexpr size_t rows_shown = 10;
constexpr int bar_width = 40;

void append_rows(std::string& out, const std::vector<std::string>& rows, std::string_view plural) {
  for (const std::string& row : std::span(rows).first(std::min(rows.size(), rows_shown))) out += "  " + row + '\n';
  if (rows.size() > rows_shown)
    out += fmt::format("  and {} more {}, which --json lists\n", rows.size() - rows_shown, plural);
}

void append_title(std::string& out, std::string_view title, When when, std::string_view figures) {
  out += fmt::format("\n{} (call {}, {:.6f} s): {}\n", title, when.seq, seconds(when.time), figures);
}

void append_samples(std::string& out, const Blocks& blocks, uint64_t highest) {
  out += fmt::format("{:>12} {:>11} {:>11}\n", "from (s)", "peak", "then live");
  const std::vector<Blocks::Sample>& samples = blocks.samples();
  for (size_t at = 0; at < samples.size(); ++at) {
    const auto [live, peak] = samples[at];
    if (at == 0 ? peak == 0 : peak == live && live == samples[at - 1].live) continue;
    const double share = static_cast<double>(peak) / static_cast<double>(std::max<uint64_t>(highest, 1));
    out += fmt::format("{:>12.6f} {:>11} {:>11}  {}\n", seconds(blocks.start_of_sample(at)), size_text(peak),
                       size_text(live), std::string(static_cast<size_t>(std::ceil(share * bar_width)), '#'));
  }
}

void append_blocks(std::string& out, std::string_view title, const Blocks::Moment& moment) {
  append_title(out, title, moment, size_text(moment.live));
  std::vector<std::string> rows;
  rows.reserve(moment.alive.size());
  for (const Blocks::Group& group : moment.alive)
    rows.push_back(fmt::format("{:>10} = {} x {} from {}, first at call {}", size_text(group.size * group.count),
                               group.count, size_text(group.size), printable(group.function), group.first_seq));
  append_rows(out, rows, "groups");
}

void append_tensors(std::string& out, std::string_view title, const TensorMoment& moment, const Lines& lines) {
  append_title(out, title, moment, moment_text(moment));
  append_rows(out, holding_rows(moment.alive, lines), "lines");
}

void append_growth(std::string& out, const Growth& growth, const Lines& lines) {
  out += fmt::format("\nTensors grow: {}\n", growth_text(growth));
  std::vector<std::string> rows;
  rows.reserve(growth.lines.size());
  for (const Growth::OfLine& line : growth.lines)
    rows.push_back(fmt::format("{:>10} in {:<13} {}", '+' + size_text(line.bytes_per_round()),
                               tensors_text(line.tensors_per_round()), lines[line.line].place));
  append_rows(out, rows, "lines");
  out += fmt::format("  A round begins with the tensor made {}.\n", lines[growth.marker].place);
  if (growth.loop_line) out += fmt::format("  Most of what grows is made under {}.\n", loop_line_text(growth));
}

void append_tensor_parts(std::string& out, const Report::Device& device) {
  append_tensors(out, "Tensors at their peak", device.tensors->peak(), *device.lines);
  if (const std::optional<Refusal>& refusal = device.tensors->last_refusal())
    append_tensors(out, fmt::format("Tensors at the last refusal, of {}", size_text(refusal->asked)), *refusal,
                   *device.lines);
  if (device.growth)
    append_growth(out, *device.growth, *device.lines);
  else
    out += "\nNo line's tensors are seen to grow from step to step.\n";
}

}  // namespace

std::string report_text(const Report& report) {
  std::string out = report.devices.empty() ? "No device memory is allocated.\n" : "";
  for (const Report::Device& device : report.devices) {
    const Blocks& blocks = *device.blocks;
    const Blocks::Moment peak = blocks.peak();
    out += fmt::format("{}{}: peak {}, {} at the end\n\n", out.empty() ? "" : "\n", device.title(),
                       size_text(peak.live), size_text(blocks.live()));
    append_samples(out, blocks, peak.live);
    append_blocks(out, "Alive at the peak", peak);
    if (blocks.first_refusal()) append_blocks(out, "Alive when memory first ran out", *blocks.first_refusal());
    if (device.tensors) append_tensor_parts(out, device);
  }
  return out;
}

}  // namespace cudump::memory
