#include "analysis/memory/report/report.h"

#include <algorithm>

#include "analysis/calls/coverage.h"

namespace cudump::memory {
namespace {

void add_devices(Report& report, Run& run, const Process& process, Ledger& ledger) {
  for (const auto& [number, held] : ledger.devices()) {
    Report::Device device{&process, number, &held.blocks, nullptr, &ledger.lines()};
    if (held.tensors.is_used()) {
      device.tensors = &held.tensors;
      const std::optional<Refusal>& refusal = held.tensors.last_refusal();
      const bool ends_in_refusal = refusal && !refusal->is_followed_by_work;
      device.growth = find_growth(run, process, ledger.lines(), {.device = number, .ends_in_refusal = ends_in_refusal});
    }
    report.devices.push_back(std::move(device));
  }
}

}  // namespace

std::string Report::Device::title() const {
  return fmt::format("Process {}, device {}", process->label(),
                     number == model::unknown_device ? "unknown" : std::to_string(number));
}

Report Report::of(Run& run, StackFormat& stacks) {
  Report report;
  for (const Process* process : run.processes())
    report.ledgers[process] = std::make_unique<Ledger>(run, *process, stacks);
  const std::unique_ptr<CallSource> source = run.read();
  source->leave_large_bodies_unnumbered();
  const Process* process_in_hand = nullptr;
  Ledger* ledger = nullptr;
  while (Call* call = source->next_outline()) {
    if (!ledger || call->process != process_in_hand) ledger = report.ledgers.at(call->process).get();
    process_in_hand = call->process;
    ledger->observe(*call, *source);
  }
  for (const Process* process : run.processes()) {
    report.ledgers[process]->finish();
    add_devices(report, run, *process, *report.ledgers[process]);
  }
  for (model::Loss& loss : model::Coverage(run).new_losses())
    if (std::ranges::find(report.doubts, loss.reason) == report.doubts.end())
      report.doubts.push_back(std::move(loss.reason));
  return report;
}

}  // namespace cudump::memory
