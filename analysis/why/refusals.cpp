// Calls that the driver refused, and misuse that it let pass.
#include "analysis/check/rule.h"
#include "analysis/why/inquiry.h"

namespace cudump::why {

Answer Inquiry::not_finite_answer(const check::Finding& finding) {
  Answer answer{.cause = "not-finite", .process = finding.process, .seq = finding.seq};
  answer.summary = fmt::format("Numbers stopped being finite{}: {}.", in_process(*finding.process), finding.message);
  const check::ShownCall& shown = call(finding.seq);
  answer.details.push_back(fmt::format("call {}{}", finding.seq, shown.origin ? ", " + shown.origin.text() : ""));
  for (const check::TensorMention& tensor : finding.tensors) answer.details.push_back(tensor.text());
  answer.next = fmt::format("To see the calls before it: cudump show TRACE --brief --range {}-{}",
                            finding.seq - std::min<uint64_t>(finding.seq - 1, 200), finding.seq);
  return answer;
}

Answer Inquiry::finding_answer(const check::Finding& finding) {
  const check::ShownCall& shown = call(finding.seq);
  if (shown.has_failed)
    if (std::optional<Answer> shortage = driver_shortage_answer(*finding.process, finding.last_seq)) return *shortage;
  const std::string where = in_process(*finding.process);
  Answer answer{.cause = shown.has_failed ? "refused-call" : "misuse", .process = finding.process, .seq = finding.seq};
  const bool is_plain_failure = finding.rule == check::failed_call.id;
  answer.summary = fmt::format("{}{}{} {}{}.", shown.function, where, is_plain_failure ? "" : ":", finding.message,
                               finding.count > 1 ? fmt::format(" ({} times)", finding.count) : "");
  answer.details = shown.reasons;
  if (shown.origin) answer.details.push_back(shown.origin.text());
  answer.details.push_back(fmt::format("call {}: {}", finding.seq, shown.text.substr(0, shown.text.find('\n'))));
  for (const check::Mention& mention : finding.mentions)
    answer.details.push_back(fmt::format("{}: {}", mention.role, call_text(mention.seq)));
  for (const check::TensorMention& tensor : finding.tensors) answer.details.push_back(tensor.text());
  answer.next = finding.advice;
  return answer;
}

}  // namespace cudump::why
