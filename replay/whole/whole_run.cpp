#include "replay/whole/whole_run.h"

#include "base/text.h"
#include "replay/counters/chosen_launches.h"
#include "replay/whole/checksums.h"
#include "replay/whole/kernel_times.h"

namespace cudump::replay {
namespace {

std::string summary_of(Replayer& replayer, const Survey& survey, const ChecksumCheck& checksums) {
  const Replayer::Counts& counts = replayer.counts();
  std::string text = fmt::format(
      "Replayed {} with {}, {}.\n", counted(counts.calls, "call"), counted(counts.launches, "launch", "launches"),
      replayer.world().has_moved_memory() ? "at other addresses" : "at the recorded addresses");
  text += fmt::format("Compared {} that {} returned to the host", size_text(counts.returned_bytes),
                      counted(counts.returning_calls, "call"));
  if (survey.has_scans) text += fmt::format(", and {}", counted(checksums.compared() - checksums.unsure(), "checksum"));
  if (checksums.unsure() != 0)
    text += fmt::format("; {} more are of memory with stale bytes or several streams", checksums.unsure());
  return text + ".\n";
}

std::string verdict_of(const Ending& ending, const Survey& survey, const ChecksumCheck& checksums) {
  if (ending.kind == Ending::Kind::agrees) return "All results and returned data agree.\n" + ending.text;
  if (!ending.differs_from(survey)) return "The fault is that of the recording: " + ending.text;
  std::string text = "DIFFERENT: " + ending.text;
  if (ending.kind != Ending::Kind::other_data) return text;
  if (!checksums.first_unsure().empty())
    text +=
        fmt::format("  {} left other data before that, in memory that several streams use\n", checksums.first_unsure());
  if (!survey.has_scans) text += "  to find the first kernel that differs, record with --replayable --checksums\n";
  return text;
}

}  // namespace

Result<WholeRunReport> replay_whole_run(Run& run, const Script& script, const Survey& survey,
                                        const WholeRunOptions& options) {
  ChecksumCheck checksums(run, *script.process);
  KernelTimes times;
  std::optional<ChosenLaunches> counters;
  Replayer::Options settings{.driver = options.driver, .relocates = options.relocates};
  if (survey.has_scans) settings.onlookers.push_back(&checksums);
  if (options.counters) {
    auto profiler = Profiler::load(*options.counters);
    CUDUMP_TRY(profiler);
    settings.onlookers.push_back(&counters.emplace(std::move(*profiler), options.counted_launches));
  }
  settings.onlookers.push_back(&times);
  Replayer replayer(script, survey, settings);
  const Result<Ending> ending = replayer.run();
  CUDUMP_TRY(ending);
  std::string text = times.text();
  if (counters) text += counters->text();
  if (!text.empty()) text += '\n';
  text += summary_of(replayer, survey, checksums) + verdict_of(*ending, survey, checksums);
  return WholeRunReport{text, ending->differs_from(survey)};
}

}  // namespace cudump::replay
