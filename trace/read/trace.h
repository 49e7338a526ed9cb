#pragma once

#include <set>

#include "trace/read/lanes.h"

namespace cudump {

// A run as the tracer stored it: its processes and their definitions. CallReader reads the calls.
class Trace final : public Run {
 public:
  // `path` is for messages.
  static Result<std::unique_ptr<Trace>> open(const std::string& path, std::unique_ptr<TraceFiles> files,
                                             const RunOptions& options);

  std::unique_ptr<CallSource> read_plain() override;
  std::unique_ptr<CallSource> read_alone(const Process& process) override;
  const TraceFiles& files() const override { return *files_; }
  void refresh(const Process& process) override;
  // Takes in the processes that a running program has added, too.
  void refresh();

 private:
  struct Source {
    Process process;
    std::unique_ptr<StoredLanes> lanes;
    std::optional<RecordReader> definitions;
    bool reported = false;
  };

  void add_source(const std::string& name);
  void read_epilogue(const std::string& name);
  void scan(Source& source);
  void read_definitions(Source& source, bool may_grow);
  Result<std::shared_ptr<const Schema>> load_schema(const std::string& hash);
  void attach_schema(Source& source);

  std::unique_ptr<TraceFiles> files_;
  int format_ = 0;
  RunOptions options_;
  std::set<uint32_t> ranks_;  // all that it has, chosen or not
  std::map<std::string, Source> sources_;
  std::map<std::string, std::shared_ptr<const Schema>> schemas_;
  std::unordered_map<const Process*, Source*> source_of_;
};

}  // namespace cudump
