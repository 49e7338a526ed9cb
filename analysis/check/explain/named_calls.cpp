#include "analysis/check/explain/named_calls.h"

#include <algorithm>

#include "analysis/calls/call_filter.h"
#include "analysis/check/explain/explain.h"
#include "formatters/render/call_json.h"
#include "formatters/render/call_text.h"
#include "formatters/render/short_text.h"
#include "formatters/render/value_text.h"

namespace cudump::check {
namespace {

// Text shows all of a few suspects. Where they are many, the likeliest launch of each of the likeliest kernels.
void mention_suspects(Finding& finding) {
  constexpr size_t most_in_text = 10;
  const std::vector<Suspect>& launches = finding.suspects.launches;
  const std::vector<Suspects::Group> groups = finding.suspects.ranked();
  const auto likeliest = std::span(groups).first(std::min(groups.size(), most_in_text));
  for (const Suspect& launch : launches) {
    if (launch.seq == finding.seq) continue;
    const bool is_likely = std::ranges::count(likeliest, &launch, &Suspects::Group::likeliest) != 0;
    finding.mentions.push_back({launch.seq == launch.run_by
                                    ? "suspect"
                                    : fmt::format("suspect, in the graph launched by call {}", launch.run_by),
                                launch.seq, is_likely || launches.size() <= most_in_text});
  }
}

ShownCall shown_call(Run& run, const Call& call, StackFormat& stacks) {
  ShownCall shown{*call.process, call.tid, call.function->name,
                  call.finished() ? ValueText(*call.process)(call.result) : ""};
  EffectReader effects;
  if (const Kernel* kernel = launched_kernel(call, effects).value_or(nullptr))
    shown.kernel = short_name(kernel->signature);
  shown.has_failed = call.failed();
  shown.origin = stacks.origin_of(call);
  shown.reasons = reasons_for(run, call);
  append_call(shown.text, call);
  constexpr size_t indent_of_call = 6;
  const size_t end_of_call = shown.text.size();
  shown.text += '\n';
  stacks.append_text(shown.text, call, indent_of_call);
  if (shown.text.size() == end_of_call + 1 && shown.origin)
    shown.text += fmt::format("{:{}}{}\n", "", indent_of_call, shown.origin.text());
  shown.text.pop_back();

  JsonWriter json(shown.json);
  json.open('{');
  write_call_fields(json, call);
  stacks.write_fields(json, call, StackFormat::Python::always);
  json.close('}');
  return shown;
}

}  // namespace

void show_calls(Run& run, const std::set<uint64_t>& calls, StackFormat& stacks, std::map<uint64_t, ShownCall>& shown) {
  const std::unique_ptr<CallSource> source = run.read();
  for (const uint64_t seq : calls) {
    if (seq == 0 || shown.contains(seq)) continue;
    const Call* call = source->skip_to(seq);
    if (!call) return;
    shown[seq] = shown_call(run, *call, stacks);
  }
}

void explain_findings(Run& run, StackFormat& stacks, Report& report) {
  std::set<uint64_t> named;
  for (Finding& finding : report.findings) {
    weigh(run, *finding.process, finding.suspects);
    mention_suspects(finding);
    for (TensorMention& tensor : finding.tensors)
      tensor.origin = stacks.origin_of(*finding.process, tensor.python_stack);
    named.insert(finding.seq);
    for (const Mention& mention : finding.mentions) named.insert(mention.seq);
  }
  if (!named.empty()) show_calls(run, named, stacks, report.shown);
}

}  // namespace cudump::check
