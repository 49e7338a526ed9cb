// Crashes and kills on the host, and runs in which nothing went wrong.
#include <algorithm>
#include <csignal>
#include <utility>

#include "analysis/why/inquiry.h"
#include "base/sorting.h"
#include "base/text.h"

namespace cudump::why {
namespace {

std::string signal_text(int signal) {
  // Linux numbers them alike on x86-64 and aarch64.
  const std::vector<std::string_view> names = split(
      "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG "
      "XCPU XFSZ VTALRM PROF WINCH POLL PWR SYS",
      ' ');
  if (signal < 1 || std::cmp_greater(signal, names.size())) return fmt::format("was ended by signal {}", signal);
  const std::string_view name = names[signal - 1];
  const bool is_crash = check::is_host_fault(signal) || signal == SIGABRT;
  return fmt::format("{} SIG{}", is_crash ? "crashed on the host, with" : "was ended by", name);
}

bool is_in_call(const model::ThreadActivity& thread) {
  return thread.open && thread.open->kind != model::OpenWait::Kind::polls;
}

// A process that calls exec starts another part of the trace.
bool was_replaced(const Process& process, const Run& run) {
  return std::ranges::any_of(run.processes(), [&](const Process* other) {
    return other->pid == process.pid && other->host == process.host && other->start_time() > process.start_time();
  });
}

}  // namespace

Answer Inquiry::killed_answer(const check::LastState& last, std::string summary) {
  Answer answer{.cause = "ended", .summary = std::move(summary), .process = last.process};
  std::vector<model::ThreadActivity> threads = last.threads;
  sort_stably(threads, std::greater(), [](const auto& one) { return std::pair(is_in_call(one), one.last_work); });
  if (std::ranges::none_of(threads, is_in_call)) answer.details.emplace_back("No thread was inside the driver.");
  constexpr size_t most_threads = 64;
  for (const model::ThreadActivity& thread : std::span(threads).first(std::min(threads.size(), most_threads))) {
    const std::string name = thread.tid == last.process->pid ? "The main thread" : fmt::format("Thread {}", thread.tid);
    if (thread.open && is_in_call(thread)) {
      answer.details.push_back(fmt::format("{} was in {}.", name, call_text(thread.open->seq)));
      if (answer.seq == 0) answer.seq = thread.open->seq;
    }
    if (thread.last_work == 0) continue;
    const std::string& kernel = call(thread.last_work).kernel;
    answer.details.push_back(fmt::format("{}'s last work was {}{}.", name, kernel.empty() ? "" : kernel + ", by ",
                                         call_text(thread.last_work)));
  }
  return answer;
}

std::optional<Answer> Inquiry::ending_answer() {
  std::optional<Answer> unsure;
  for (const check::LastState& last : report.last_states) {
    const Process& process = *last.process;
    const check::End end = check::End::of(process);
    const std::string subject =
        run.processes().size() > 1 || process.rank ? "Process " + process.label() : "The program";
    if (end.seen && end.seen->is_program && end.seen->signal != 0 && !was_replaced(process, run)) {
      Answer answer = killed_answer(last, fmt::format("{} {}.", subject, signal_text(end.seen->signal)));
      answer.cause = "signal";
      return answer;
    }
    // _exit leaves no mark either, and healthy workers end with it.
    const bool has_failed =
        end.seen ? end.seen->status != 0 && !end.seen->is_program : std::ranges::any_of(last.threads, is_in_call);
    if (unsure || process.exited || end.is_running || !has_failed || was_replaced(process, run)) continue;
    const std::string status = !end.seen ? ""
                               : end.seen->signal != 0
                                   ? ", and the command " + signal_text(end.seen->signal)
                                   : fmt::format(", and the command's status was {}", end.seen->status);
    unsure = killed_answer(last, process.is_logged ? "The log ends inside a call."
                                                   : fmt::format("{} ended without exiting{}.", subject, status));
  }
  return unsure;
}

Answer Inquiry::all_is_well() {
  Answer answer{.summary = fmt::format("Nothing went wrong in {}.", counted(report.calls, "CUDA call"))};
  std::set<int> statuses;
  for (const check::LastState& last : report.last_states) {
    const check::End end = check::End::of(*last.process);
    if (end.seen && end.seen->status != 0) statuses.insert(end.seen->status);
    if (!end.seen && !end.is_running && !last.process->exited && !last.process->is_logged)
      answer.afterwards.push_back(fmt::format(
          "Process {} was not seen to exit: it was killed, crashed or called _exit.", last.process->label()));
    if (!end.is_running) continue;
    const auto busy = std::ranges::find_if(last.threads, is_in_call);
    const std::optional<model::OpenWait> open = busy == last.threads.end() ? std::nullopt : busy->open;
    const std::string length =
        open && end.time ? " for " + time_text(std::max<int64_t>(*end.time - open->since, 0)) : "";
    answer.afterwards.push_back(fmt::format(
        "Process {} is still running{}.", last.process->label(),
        open ? fmt::format(", and has been in {}{}", call_text(open->seq), length) : ", outside the driver"));
  }
  for (const int status : statuses)
    answer.afterwards.push_back(
        fmt::format("The command's status was {}, for a reason that its CUDA calls do not show.", status));
  if (report.possible_left_out != 0)
    answer.next = fmt::format("cudump check --possible has {} that the trace cannot prove.",
                              counted(report.possible_left_out, "finding"));
  return answer;
}

}  // namespace cudump::why
