// What the answers for each kind of trouble are made with.
#pragma once

#include "analysis/why/why.h"

namespace cudump::why {

class Inquiry {
 public:
  Inquiry(Run& of_run, StackFormat& of_stacks, check::Report of_report)
      : run(of_run), stacks(of_stacks), report(std::move(of_report)) {}

  const check::ShownCall& call(uint64_t seq);
  // "cuMemAlloc_v2 at train.py:30 in step", or with no line "cuMemAlloc_v2 (call 12)"
  std::string call_text(uint64_t seq);
  // " in process 1234 (rank 2)", if the run has several.
  std::string in_process(const Process& process) const;
  const check::LastState* last_state_of(const Process& process) const;

  // In faults.cpp. The first gives nothing if no process has left a core dump.
  std::optional<Answer> core_dump_answer();
  Answer fault_answer(const check::Finding& finding);
  Answer hang_answer(const check::Finding& finding);
  // In refusals.cpp.
  Answer finding_answer(const check::Finding& finding);
  Answer not_finite_answer(const check::Finding& finding);
  // In shortage.cpp. Nothing unless the call was refused for lack of memory.
  std::optional<Answer> driver_shortage_answer(const Process& process, uint64_t seq);
  // Nothing unless a process was refused a tensor, did no more work, and failed.
  std::optional<Answer> allocator_shortage_answer();
  // In endings.cpp. Nothing if no process is known to have been cut short.
  std::optional<Answer> ending_answer();
  Answer all_is_well();

  Run& run;
  StackFormat& stacks;
  check::Report report;

 private:
  void add_suspects(Answer& answer, const check::Suspects& suspects);
  Answer suspects_answer(const Process& process, const check::Suspects& suspects, const std::string& error);
  Answer killed_answer(const check::LastState& last, std::string summary);
};

// In collectives.cpp: the ranks that are behind the others, or have made another collective.
std::vector<std::string> collective_mismatches(Run& run, StackFormat& stacks);

}  // namespace cudump::why
