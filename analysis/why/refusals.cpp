// Calls that the driver refused, and misuse that it let pass.
#include "analysis/check/rule.h"
#include "analysis/why/inquiry.h"
#include "base/text.h"

namespace cudump::why {
namespace {

void tell_of_shortage(Answer& answer, Shortage shortage, const std::string& where) {
  answer.cause = "out-of-memory";
  const std::string request =
      shortage.asked == 0 ? "" : fmt::format(", at a request for {}", size_text(shortage.asked));
  answer.summary =
      fmt::format("{} ran out{}{}.", shortage.is_on_host ? "Pinned host memory" : "GPU memory", where, request);
  if (shortage.is_on_host) return;
  if (shortage.kept_in_pools != 0)
    answer.afterwards.push_back(
        fmt::format("Besides, its stream-ordered pools keep up to {} that it has freed: see their release threshold.",
                    size_text(shortage.kept_in_pools)));
  const std::string device = shortage.device < 0 ? "the device" : fmt::format("device {}", shortage.device);
  answer.details.push_back(
      shortage.holders.empty()
          ? fmt::format("It held no memory on {}. Other processes may.", device)
          : fmt::format("It held {} on {}, from these allocations:", size_text(shortage.held), device));
  answer.holders = std::move(shortage.holders);
  if (!answer.process->definitions(python_stack_definition).empty() && !answer.holders.empty())
    answer.afterwards.emplace_back(
        "A framework's allocator keeps blocks for reuse, so a line is where a block was first needed, not what is in "
        "it now.");
}

}  // namespace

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
  const std::string where = in_process(*finding.process);
  Answer answer{.cause = shown.has_failed ? "refused-call" : "misuse", .process = finding.process, .seq = finding.seq};
  const bool is_plain_failure = finding.rule == check::failed_call.id;
  answer.summary = fmt::format("{}{}{} {}{}.", shown.function, where, is_plain_failure ? "" : ":", finding.message,
                               finding.count > 1 ? fmt::format(" ({} times)", finding.count) : "");
  answer.details = shown.reasons;
  std::optional<Shortage> shortage =
      shown.has_failed ? shortage_at(run, *finding.process, finding.last_seq, stacks) : std::nullopt;
  if (shortage) {
    answer.seq = finding.last_seq;
    answer.details = {fmt::format("The request was {}.", call_text(finding.last_seq))};
    tell_of_shortage(answer, std::move(*shortage), where);
    return answer;
  }
  if (shown.origin) answer.details.push_back(shown.origin.text());
  answer.details.push_back(fmt::format("call {}: {}", finding.seq, shown.text.substr(0, shown.text.find('\n'))));
  for (const check::Mention& mention : finding.mentions)
    answer.details.push_back(fmt::format("{}: {}", mention.role, call_text(mention.seq)));
  for (const check::TensorMention& tensor : finding.tensors) answer.details.push_back(tensor.text());
  answer.next = finding.advice;
  return answer;
}

}  // namespace cudump::why
