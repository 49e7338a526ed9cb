#include "analysis/check/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "trace/text.h"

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

std::string json_string(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return out;
}

template <class Item, class Write>
std::string json_list(const std::vector<Item>& items, Write write) {
  std::string out = "[";
  for (const Item& item : items) (out += out.size() == 1 ? "" : ", ") += write(item);
  return out + "]";
}

}  // namespace

std::string report_text(const Report& report) {
  std::string out;
  for (const Finding& finding : report.findings) {
    out += fmt::format("{} [{}]: {}", severity(finding), finding.rule, finding.message);
    if (finding.count > 1) out += fmt::format(" ({} times{})", finding.count, finding.varies ? ", not all alike" : "");
    out += '\n';
    append_call_line(out, report, finding.count > 1 ? "first here" : "here", finding.seq, nullptr);
    const auto offender = report.shown.find(finding.seq);
    for (const Mention& mention : finding.mentions)
      append_call_line(out, report, mention.role, mention.seq,
                       offender == report.shown.end() ? nullptr : &offender->second);
    out += '\n';
  }
  for (const Unjudged& unjudged : report.unjudged)
    out += fmt::format("Not judged, {}:\n  {}\n\n", unjudged.reason, fmt::join(unjudged.rules, ", "));
  const auto errors = static_cast<uint64_t>(std::ranges::count(report.findings, true, &Finding::certain));
  out += report.findings.empty() ? "No findings" : counted(errors, "error");
  if (errors != report.findings.size()) out += " and " + counted(report.findings.size() - errors, "possible one");
  return out + fmt::format(" in {}.\n", counted(report.calls, "call"));
}

std::string report_json(const Report& report) {
  const auto call = [&](uint64_t seq) {
    const auto found = report.shown.find(seq);
    return found == report.shown.end() ? "null" : found->second.json;
  };
  const auto mention = [&](const Mention& one) {
    return fmt::format(R"({{"role": {}, "call": {}}})", json_string(one.role), call(one.seq));
  };
  const auto finding = [&](const Finding& one) {
    return fmt::format(
        R"({{"id": {}, "severity": "{}", "message": {}, "count": {}, "varies": {}, "call": {}, "related": {}}})",
        json_string(one.rule), severity(one), json_string(one.message), one.count, one.varies, call(one.seq),
        json_list(one.mentions, mention));
  };
  const auto unjudged = [&](const Unjudged& one) {
    return fmt::format(R"({{"ids": {}, "reason": {}}})", json_list(one.rules, json_string), json_string(one.reason));
  };
  return fmt::format("{{\"calls\": {}, \"findings\": {}, \"not_judged\": {}}}\n", report.calls,
                     json_list(report.findings, finding), json_list(report.unjudged, unjudged));
}

}  // namespace cudump::check
