#include "analysis/why/why.h"

#include <algorithm>

#include "analysis/check/check.h"
#include "analysis/check/explain/named_calls.h"
#include "analysis/check/rule.h"
#include "analysis/why/inquiry.h"
#include "base/text.h"

namespace cudump::why {
namespace {

using check::Finding;

bool is_fault(const Finding& finding) { return finding.rule == check::sticky_error.id; }

bool is_not_finite(const Finding& finding) { return finding.rule == check::not_finite.id; }

bool is_hang(const Finding& finding) {
  return finding.rule == check::hang.id || finding.rule == check::possible_hang.id;
}

// No launch is known to have ended since, so the program may not have got over it.
bool is_unresolved(const Inquiry& inquiry, const Finding& finding) {
  const check::LastState* const last = inquiry.last_state_of(*finding.process);
  return !is_fault(finding) && !is_hang(finding) && (!last || finding.last_seq > last->last_ended_launch);
}

const Finding* first_finding(const Inquiry& inquiry, const std::function<bool(const Finding&)>& is_such) {
  const auto found = std::ranges::find_if(inquiry.report.findings, is_such);
  return found == inquiry.report.findings.end() ? nullptr : &*found;
}

// A thread that is held up in a call says more than one that polls on its behalf, and a rank with work says most.
const Finding* clearest_hang(const Inquiry& inquiry) {
  const Finding* const with_work =
      first_finding(inquiry, [](const Finding& one) { return is_hang(one) && !one.suspects.launches.empty(); });
  return with_work ? with_work : first_finding(inquiry, is_hang);
}

struct Choice {
  Answer answer;
  const Finding* finding = nullptr;
  bool is_dumped = false;
};

Choice choose_cause(Inquiry& inquiry) {
  const Finding* const fault = first_finding(inquiry, is_fault);
  const Finding* const hang = clearest_hang(inquiry);
  // What the driver refused just before a fault may have led to it. What check has against a suspect is its evidence.
  const Finding* const unresolved = first_finding(inquiry, [&](const Finding& one) {
    if (!is_unresolved(inquiry, one)) return false;
    if (!fault) return true;
    const bool is_suspect = std::ranges::count(fault->suspects.launches, one.seq, &check::Suspect::run_by) != 0;
    return one.process == fault->process && one.seq < fault->seq && !is_suspect;
  });
  if (auto dumped = inquiry.core_dump_answer()) return {std::move(*dumped), fault, true};
  if (fault && !(unresolved && inquiry.call(unresolved->seq).has_failed)) return {inquiry.fault_answer(*fault), fault};

  std::optional<Answer> ending = inquiry.ending_answer();
  if (const Finding* const nan = fault || hang ? nullptr : first_finding(inquiry, is_not_finite))
    return {inquiry.not_finite_answer(*nan), nan};
  // A rank that has died leaves the others waiting. In the process that hangs, the wait is what there is to explain.
  const bool is_elsewhere =
      hang && unresolved && unresolved->process != hang->process && !check::End::of(*unresolved->process).is_running;
  std::optional<Answer> shortage = unresolved ? std::nullopt : inquiry.allocator_shortage_answer();
  if (shortage && !(hang && hang->process == shortage->process)) {
    if (ending) shortage->afterwards.push_back(ending->summary);
    return {std::move(*shortage)};
  }
  if (hang && !fault && !is_elsewhere) return {inquiry.hang_answer(*hang), hang};
  if (unresolved) {
    Choice choice{inquiry.finding_answer(*unresolved), unresolved};
    if (ending) choice.answer.afterwards.push_back(ending->summary);
    return choice;
  }
  if (ending) return {std::move(*ending)};
  if (inquiry.report.findings.empty()) return {inquiry.all_is_well()};
  Choice choice{inquiry.finding_answer(inquiry.report.findings.front()), inquiry.report.findings.data()};
  choice.answer.afterwards.emplace_back("The program went on, and later launches ended well.");
  return choice;
}

// Other data can look like a NaN, so that is no cause.
std::optional<std::string> take_unsure_nan(Inquiry& inquiry) {
  const auto is_unsure = [](const Finding& one) { return is_not_finite(one) && !one.certain; };
  const Finding* const first = first_finding(inquiry, is_unsure);
  if (!first) return std::nullopt;
  std::string text =
      fmt::format("If its bytes are floating-point numbers, {}, in {}.", first->message, inquiry.call_text(first->seq));
  std::erase_if(inquiry.report.findings, is_unsure);
  return text;
}

void add_other_findings(Inquiry& inquiry, Choice& choice) {
  std::vector<const Finding*> others;
  for (const Finding& finding : inquiry.report.findings) {
    const bool follows_fault = choice.finding && is_fault(*choice.finding) && finding.seq > choice.finding->seq;
    // A hang's answer has all the waits, and a program waits while the driver writes a dump.
    const bool is_told = is_hang(finding) && (choice.is_dumped || (choice.finding && is_hang(*choice.finding)));
    if (&finding != choice.finding && !follows_fault && !is_told) others.push_back(&finding);
  }
  if (others.empty()) return;
  const auto fault = std::ranges::find_if(others, [](const Finding* one) { return is_fault(*one); });
  const Finding& told = fault == others.end() ? *others.front() : **fault;
  const bool is_later = choice.finding && told.seq > choice.finding->seq;
  std::string text = fmt::format("{}{}, {}: {}.", is_later ? "Later" : "Earlier", inquiry.in_process(*told.process),
                                 inquiry.call_text(told.seq), told.message);
  if (others.size() > 1) text += fmt::format(" cudump check has {}.", counted(others.size() - 1, "more finding"));
  choice.answer.afterwards.push_back(std::move(text));
}

}  // namespace

const check::ShownCall& Inquiry::call(uint64_t seq) {
  if (!report.shown.contains(seq)) check::show_calls(run, {seq}, stacks, report.shown);
  return report.shown.try_emplace(seq, check::ShownCall{.json = "null"}).first->second;
}

std::string Inquiry::call_text(uint64_t seq) {
  const check::ShownCall& shown = call(seq);
  if (shown.origin) return fmt::format("{} {}", shown.function, shown.origin.text());
  return fmt::format("{} (call {})", shown.function, seq);
}

std::string Inquiry::in_process(const Process& process) const {
  return run.processes().size() > 1 || process.rank ? " in process " + process.label() : "";
}

const check::LastState* Inquiry::last_state_of(const Process& process) const {
  const auto found = std::ranges::find(report.last_states, &process, &check::LastState::process);
  return found == report.last_states.end() ? nullptr : &*found;
}

Result<Answer> explain(Run& run, StackFormat& stacks) {
  auto report = check::check(run, {.possible_causes = true}, stacks);
  CUDUMP_TRY(report);
  Inquiry inquiry(run, stacks, std::move(*report));
  const std::optional<std::string> doubt = take_unsure_nan(inquiry);
  Choice choice = choose_cause(inquiry);
  add_other_findings(inquiry, choice);
  if (doubt) choice.answer.afterwards.push_back(*doubt);
  choice.answer.shown = std::move(inquiry.report.shown);
  return std::move(choice.answer);
}

}  // namespace cudump::why
