#pragma once

#include "trace/read/lane_reader.h"
#include "trace/read/trace_files.h"

namespace cudump {

// A run as the tracer stored it: its processes and their definitions. CallReader reads the calls.
class Trace final : public Run {
 public:
  static Result<std::unique_ptr<Trace>> open(const std::filesystem::path& path, const RunOptions& options);

  std::unique_ptr<CallSource> read_plain() override;
  const TraceFiles& files() const override { return *files_; }
  void refresh(const Process& process) override;
  // Takes in the processes that a running program has added, too.
  void refresh();

 private:
  struct Source {
    Process process;
    LaneReader definitions{process, definitions_lane};
    bool reported = false;
  };

  void read_definitions(Source& source);
  void attach_schema(Source& source);

  std::unique_ptr<TraceFiles> files_;
  RunOptions options_;
  std::set<uint32_t> ranks_;  // all that it has, chosen or not
  std::map<std::string, Source> sources_;
  std::map<std::string, std::shared_ptr<const Schema>> schemas_;
  std::unordered_map<const Process*, Source*> source_of_;
};

}  // namespace cudump
