#pragma once

#include "trace/lane_reader.h"
#include "trace/process.h"

namespace cudump {

// An open trace: its processes and their definitions. CallReader reads the calls.
class Trace {
 public:
  static Result<std::unique_ptr<Trace>> open(const std::filesystem::path& path);

  const std::filesystem::path& folder() const { return folder_; }
  // In the order that they started. The pointers last as long as the trace.
  const std::vector<const Process*>& processes() const { return processes_; }
  // Takes in the processes and definitions that a running program has added.
  void refresh();
  // The same for one process. It costs little when there is nothing new.
  void refresh(const Process& process);

  // What has been found missing or damaged so far, each thing once.
  const std::vector<Gap>& gaps() const { return gaps_; }
  void add_gaps(std::vector<Gap> gaps, const Process* process = nullptr);

 private:
  struct Source {
    Process process;
    LaneReader definitions;
    bool reported = false;
  };

  void read_definitions(Source& source);
  void attach_schema(Source& source);

  std::filesystem::path folder_;
  std::map<std::string, Source> sources_;
  std::map<std::string, std::shared_ptr<const Schema>> schemas_;
  std::vector<const Process*> processes_;
  std::unordered_map<const Process*, Source*> source_of_;
  std::vector<Gap> gaps_;
};

}  // namespace cudump
