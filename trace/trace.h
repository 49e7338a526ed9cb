#pragma once

#include "trace/lane_reader.h"
#include "trace/trace_files.h"

namespace cudump {

// The processes to read. The others are not opened.
struct ProcessChoice {
  RankChoice ranks;
  std::string host = {};  // empty: any
};

// An open trace: its processes and their definitions. CallReader reads the calls.
class Trace {
 public:
  static Result<std::unique_ptr<Trace>> open(const std::filesystem::path& path, ProcessChoice choice = {});
  // The same, but each of the ranks must be there.
  static Result<std::unique_ptr<Trace>> open_ranks(const std::filesystem::path& path, const RankChoice& ranks);

  const TraceFiles& files() const { return *files_; }
  // All that it has, chosen or not.
  const std::set<uint32_t>& ranks() const { return ranks_; }
  // In the order that they started. The pointers last as long as the trace.
  const std::vector<const Process*>& processes() const { return processes_; }
  // Takes in the processes and definitions that a running program has added.
  void refresh();
  // The same for one process. It costs little when there is nothing new.
  void refresh(const Process& process);

  // What has been found missing or damaged so far, each thing once.
  const std::vector<Gap>& gaps() const { return gaps_; }
  void add_gaps(std::vector<Gap> gaps, const Process* process = nullptr);
  // What its processes have told the user, and then its gaps, each once.
  std::vector<std::string> notices() const;

 private:
  struct Source {
    Process process;
    LaneReader definitions{process, definitions_lane};
    bool reported = false;
  };

  void read_definitions(Source& source);
  void attach_schema(Source& source);

  std::unique_ptr<TraceFiles> files_;
  ProcessChoice choice_;
  std::set<uint32_t> ranks_;
  std::map<std::string, Source> sources_;
  std::map<std::string, std::shared_ptr<const Schema>> schemas_;
  std::vector<const Process*> processes_;
  std::unordered_map<const Process*, Source*> source_of_;
  std::vector<Gap> gaps_;
};

}  // namespace cudump
