#include "analysis/check/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"

namespace cudump::check {
namespace {

std::string_view severity(const Finding& finding) { return finding.certain ? "error" : "possible"; }

void append_call_line(std::string& out, const Report& report, std::string_view role, uint64_t seq,
                      const ShownCall* offender) {
  const auto found = report.shown.find(seq);
  if (found == report.shown.end()) return;
  const ShownCall& call = found->second;
  out += fmt::format("  {} (call {}", role, seq);
  if (report.processes > 1 && !offender) out += fmt::format(", process {}", call.process.label());
  if (call.tid != (offender ? offender->tid : call.process.pid)) out += fmt::format(", thread {}", call.tid);
  out += fmt::format("):\n      {}\n", call.text);
}

std::vector<std::string> reasons_of(const Report& report, const Finding& finding) {
  const auto offender = report.shown.find(finding.seq);
  return offender == report.shown.end() ? std::vector<std::string>() : offender->second.reasons;
}

void append_likeliest(std::string& out, const Finding& finding) {
  const std::vector<Suspects::Group> groups = finding.suspects.ranked();
  if (groups.size() < 2 || groups[0].likeliest->weight == groups[1].likeliest->weight) return;
  const Suspect& first = *groups.front().likeliest;
  if (first.evidence.empty()) return;
  out += fmt::format("  The likeliest is {} (call {}): {}.\n", first.name(), first.seq, first.evidence.front());
}

}  // namespace

std::string TensorMention::text() const {
  const std::string place = origin ? origin.text() : "with no Python line";
  return fmt::format("{} {}{}", role, place, size == 0 ? "" : fmt::format(" ({})", size_text(size)));
}

std::string report_text(const Report& report) {
  std::string out;
  for (const Finding& finding : report.findings) {
    out += fmt::format("{} [{}]: {}", severity(finding), finding.rule, finding.message);
    if (finding.count > 1) out += fmt::format(" ({} times{})", finding.count, finding.varies ? ", not all alike" : "");
    out += '\n';
    append_call_line(out, report, finding.count > 1 ? "first here" : "here", finding.seq, nullptr);
    const auto offender = report.shown.find(finding.seq);
    for (const std::string& reason : reasons_of(report, finding)) out += fmt::format("  {}\n", reason);
    append_likeliest(out, finding);
    for (const Mention& mention : finding.mentions)
      if (mention.is_in_text)
        append_call_line(out, report, mention.role, mention.seq,
                         offender == report.shown.end() ? nullptr : &offender->second);
    if (const auto cut = std::ranges::count(finding.mentions, false, &Mention::is_in_text); cut != 0)
      out += fmt::format("  This list is cut: {} more are not shown. --json gives all {}.\n", cut,
                         finding.mentions.size());
    for (const TensorMention& tensor : finding.tensors) out += fmt::format("  {}\n", tensor.text());
    if (!finding.advice.empty()) out += fmt::format("  {}\n", finding.advice);
    out += '\n';
  }
  for (const Unjudged& unjudged : report.unjudged)
    out += fmt::format("Not judged, {}:\n  {}\n\n", unjudged.reason, fmt::join(unjudged.rules, ", "));
  const auto errors = static_cast<uint64_t>(std::ranges::count(report.findings, true, &Finding::certain));
  out += report.findings.empty() ? "No findings" : counted(errors, "error");
  if (errors != report.findings.size()) out += " and " + counted(report.findings.size() - errors, "possible one");
  out += fmt::format(" in {}.\n", counted(report.calls, "call"));
  if (report.possible_left_out != 0)
    out += fmt::format("--possible would add {}, which the trace cannot prove.\n",
                       counted(report.possible_left_out, "finding"));
  return out;
}

std::string report_json(const Report& report) {
  std::string out;
  JsonWriter json(out, JsonWriter::Style::spaced);
  const auto call = [&](uint64_t seq) {
    return [&, seq] { json.raw(report.shown.contains(seq) ? report.shown.at(seq).json : "null"); };
  };
  const auto mention = [&](const Mention& one) { json.object("role", one.role, "call", call(one.seq)); };
  const auto tensor = [&](const TensorMention& one) {
    json.object("role", one.role, "size", one.size == 0 ? std::nullopt : std::optional(one.size), "line", one.origin);
  };
  json.open('{');
  json.fields("calls", report.calls);
  json.key("findings").list(report.findings, [&](const Finding& one) {
    json.open('{');
    json.fields("id", one.rule, "severity", severity(one), "message", one.message, "count", one.count, "varies",
                one.varies, "call", call(one.seq), "related", [&] { json.list(one.mentions, mention); });
    if (const std::vector<std::string> reasons = reasons_of(report, one); !reasons.empty())
      json.fields("reasons", reasons);
    if (!one.tensors.empty()) json.key("tensors").list(one.tensors, tensor);
    if (!one.advice.empty()) json.fields("advice", one.advice);
    json.close('}');
  });
  if (report.possible_left_out != 0) json.fields("possible_left_out", report.possible_left_out);
  json.key("not_judged").list(report.unjudged, [&](const Unjudged& one) {
    json.object("ids", one.rules, "reason", one.reason);
  });
  json.close('}');
  return out + '\n';
}

}  // namespace cudump::check
