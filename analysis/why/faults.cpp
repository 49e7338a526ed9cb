// Faults, asserts and hangs: work on the GPU that did not end.
#include <algorithm>

#include "analysis/check/explain/explain.h"
#include "analysis/check/explain/named_calls.h"
#include "analysis/check/rule.h"
#include "analysis/why/gpu_core.h"
#include "analysis/why/inquiry.h"
#include "base/text.h"
#include "formatters/render/short_text.h"

namespace cudump::why {
namespace {

using check::Suspects;

std::string among_text(const Suspects& suspects) {
  return fmt::format("one of {}{} of {}", suspects.is_cut ? "at least " : "",
                     counted(suspects.launches.size(), "launch", "launches"),
                     counted(suspects.ranked().size(), "kernel"));
}

std::string again_with(std::string_view options, const Process& process) {
  std::string command = fmt::format("cudump run {} --", options);
  for (const std::string& word : process.command) command += ' ' + shell_word(word);
  constexpr size_t longest = 160;
  return process.command.empty() || process.rank || command.size() > longest
             ? fmt::format("record again with {}", options)
             : command;
}

}  // namespace

void Inquiry::add_suspects(Answer& answer, const Suspects& suspects) {
  std::set<uint64_t> calls;
  for (const auto& [likeliest, launches] : suspects.ranked()) {
    answer.suspects.push_back({*likeliest, launches});
    calls.insert(likeliest->seq);
  }
  check::show_calls(run, calls, stacks, report.shown);
  if (suspects.launches.size() > 1 && !suspects.by_breadcrumbs)
    answer.next = "To learn which: " + again_with("--breadcrumbs", *answer.process);
}

Answer Inquiry::suspects_answer(const Process& process, const Suspects& suspects, const std::string& error) {
  const bool is_assert = suspects.charge == Suspects::Charge::assertion;
  Answer answer{.cause = is_assert ? "gpu-assert" : "gpu-fault", .process = &process};
  const std::string what = (is_assert ? "An assert failed on the GPU" : "The GPU faulted") + in_process(process);
  if (suspects.launches.empty())
    answer.summary = fmt::format("{}: {}. The trace has no launch that can have caused it.", what, error);
  else if (suspects.launches.size() == 1)
    answer.summary = fmt::format("{}, in {}: {}.", what, suspects.launches.front().name(), error);
  else
    answer.summary = fmt::format("{}, in {}: {}. The likeliest first:", what, among_text(suspects), error);
  add_suspects(answer, suspects);
  return answer;
}

Answer Inquiry::fault_answer(const check::Finding& finding) {
  Answer answer = suspects_answer(*finding.process, finding.suspects, call(finding.seq).result);
  answer.seq = finding.seq;
  const bool is_own_error = !answer.suspects.empty() && answer.suspects.front().launch.seq == finding.seq;
  answer.afterwards.push_back(is_own_error ? "Under CUDA_LAUNCH_BLOCKING, that launch returned the error itself."
                                           : fmt::format("The program learnt of it in {}.", call_text(finding.seq)));
  const bool is_fault = finding.suspects.charge == Suspects::Charge::fault;
  if (answer.suspects.size() == 1 && answer.next.empty() && is_fault)
    answer.next =
        "For the line in the kernel, if it is built with -lineinfo: " + again_with("--gpu-core", *finding.process);
  return answer;
}

std::optional<Answer> Inquiry::core_dump_answer() {
  for (const check::LastState& last : report.last_states) {
    const std::optional<Result<SourcePlace>> place = place_in_core_dump(run.files(), *last.process);
    if (!place) continue;
    const auto is_fault = [&](const check::Finding& one) {
      return one.process == last.process && one.rule == check::sticky_error.id;
    };
    const auto fault = std::ranges::find_if(report.findings, is_fault);
    Suspects suspects =
        fault != report.findings.end() ? fault->suspects : Suspects(Suspects::Charge::fault, last.unended);
    if (fault == report.findings.end()) check::weigh(run, *last.process, suspects);

    const auto is_other_kernel = [&](const check::Suspect& one) { return one.symbol() != (*place)->function; };
    // The place may be in a function that the kernel calls.
    if (*place && !std::ranges::all_of(suspects.launches, is_other_kernel))
      std::erase_if(suspects.launches, is_other_kernel);
    Answer answer = suspects_answer(*last.process, suspects, "the driver wrote a core dump");
    if (!*place) {
      answer.afterwards.push_back(fmt::format("The dump does not tell where: {}.", printable(place->error())));
      return answer;
    }
    const SourcePlace& found = answer.in_kernel.emplace(**place);
    const std::string function = short_name(kernel_signature(found.function));
    answer.details.push_back(
        found.file.empty()
            ? fmt::format("The faulting instruction is in {}. Build it with -lineinfo for its line.", function)
            : fmt::format("The faulting instruction is at {}:{}, in {}.", printable(found.file), found.line, function));
    return answer;
  }
  return std::nullopt;
}

Answer Inquiry::hang_answer(const check::Finding& finding) {
  const Process& process = *finding.process;
  const Suspects& suspects = finding.suspects;
  Answer answer{.cause = "hang", .process = &process, .seq = finding.seq};
  const auto thread_text = [&](const check::Finding& one) {
    const uint32_t tid = call(one.seq).tid;
    const std::string thread = tid == one.process->pid ? "The main thread" : fmt::format("Thread {}", tid);
    return fmt::format("{}{} {}", thread, in_process(*one.process), one.message);
  };
  answer.summary = thread_text(finding) + ".";
  answer.details.push_back("It is in " + call_text(finding.seq) + ".");

  const std::vector<std::string> mismatches = collective_mismatches(run, stacks);
  if (!mismatches.empty()) {
    answer.details.insert(answer.details.begin(), std::exchange(answer.summary, mismatches.front()));
    answer.details.insert(answer.details.begin(), mismatches.begin() + 1, mismatches.end());
    answer.cause = "collective";
  } else if (suspects.launches.empty()) {
    answer.details.emplace_back(
        "No launch is outstanding, so a copy, a host function or a wait for a value holds it up.");
  } else {
    answer.details.push_back(suspects.launches.size() == 1
                                 ? "This launch has not ended:"
                                 : fmt::format("It is behind {}. The likeliest first:", among_text(suspects)));
    add_suspects(answer, suspects);
  }
  for (const check::Finding& other : report.findings)
    if (&other != &finding && other.suspects.charge == Suspects::Charge::hang)
      answer.afterwards.push_back(fmt::format("{}, in {}.", thread_text(other), call_text(other.seq)));
  const auto is_peers = [](const check::Suspect& one) { return one.kernel && check::waits_for_peers(*one.kernel); };
  if (mismatches.empty() && std::ranges::any_of(suspects.launches, is_peers) && !process.setup.contains("--api"))
    answer.next = "To learn which rank is missing: record every rank with --api nccl";
  return answer;
}

}  // namespace cudump::why
