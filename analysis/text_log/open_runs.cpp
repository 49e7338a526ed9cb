#include "analysis/text_log/open_runs.h"

#include "analysis/traced_run.h"

namespace cudump {

Result<std::vector<std::unique_ptr<RecordedRun>>> open_runs(const std::vector<std::string>& paths,
                                                            const std::vector<std::string>& formatter_files) {
  std::vector<std::unique_ptr<RecordedRun>> runs;
  for (const std::string& path : paths) {
    auto run = TracedRun::open(path, formatter_files);
    if (!run) return tl::unexpected(run.error());
    runs.push_back(std::move(*run));
  }
  return runs;
}

}  // namespace cudump
