#include "replay/whole/script.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "dump/options/options.h"
#include "replay/whole/public_calls.h"
#include "trace/read/blob_reader.h"

namespace cudump::replay {
namespace {

std::vector<const Process*> processes_with_work(Run& run) {
  std::vector<const Process*> working;
  for (const Process* process : run.processes()) {
    const std::unique_ptr<CallSource> calls = run.read_alone(*process);
    const Call* call = calls->next_outline();
    while (call && !call->function->effect("queues")) call = calls->next_outline();
    if (call) working.push_back(process);
  }
  return working;
}

Result<const Process*> choose_process(Run& run, uint64_t pid) {
  if (run.processes().empty()) return fail("the trace has no calls");
  if (pid == 0 && run.processes().size() == 1) return run.processes().front();
  std::vector<const Process*> chosen = processes_with_work(run);
  if (chosen.empty()) chosen = run.processes();
  std::vector<std::string> labels;
  labels.reserve(chosen.size());
  for (const Process* process : chosen) labels.push_back(process->label());
  if (pid != 0) std::erase_if(chosen, [&](const Process* process) { return process->pid != pid; });
  if (chosen.empty()) return fail("no process {} has used a GPU; these have: {}", pid, fmt::join(labels, ", "));
  if (chosen.size() == 1) return chosen.front();
  return fail("several processes have used a GPU, and one is replayed at a time: choose with --process among {}",
              fmt::join(labels, ", "));
}

Result<> check_recording(const Process& process) {
  if (!process.setup.contains(replayable_option))
    return fail("the trace lacks the data that the host gave the GPU: record with cudump run --replayable");
  if (const auto omitting = omitting_options(process); !omitting.empty())
    return fail("the trace is incomplete: {} has left calls out", omitting.front());
  if (process.setup.contains("--inject")) return fail("the trace has failures that --inject made up");
  if (process.is_running()) return fail("the trace is incomplete: process {} is still running", process.label());
  if (const auto lacks = process.definitions(unreplayable_definition); !lacks.empty())
    return fail("the trace is incomplete: {}", decode(lacks.front()).find("cause").body);
  return {};
}

}  // namespace

Result<Script> Script::of(Run& run, uint64_t pid) {
  if (run.is_text()) return fail("a text log cannot be replayed: record with cudump run --replayable");
  if (!run.gaps().empty()) return fail("the trace is not whole: {}", run.gaps().front().message);
  const Result<const Process*> chosen = choose_process(run, pid);
  CUDUMP_TRY(chosen);
  const Process& process = **chosen;
  CUDUMP_TRY(check_recording(process));
  const auto blob = [&run](std::string_view hash) -> Result<FileBytes> {
    if (is_content_hash(hash) && find_blob(run.files(), hash).empty())
      return fail("the trace lacks its blob {}, as after --no-modules or pack --no-buffers", hash);
    return load_blob(run.files(), hash);
  };
  return Script{&process, [&run, &process] { return public_calls(run, process); }, blob, HostData::read_all(process)};
}

Result<std::string> Script::contents_of(const Piece& given) const {
  Result<std::string> bytes = given.hash.empty()
                                  ? given.bytes
                                  : blob(given.hash).map([](const FileBytes& file) { return std::string(file.bytes); });
  if (bytes && bytes->size() != given.size) return fail("the trace is damaged: a piece of data has the wrong size");
  return bytes;
}

}  // namespace cudump::replay
