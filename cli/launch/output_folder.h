#pragma once

#include <filesystem>

#include "trace/calls/job.h"

namespace cudump {

// The folder that one run records into. The ranks of a job share theirs.
class OutputFolder {
 public:
  // With `join`, any trace may be there already.
  static Result<OutputFolder> create(const std::filesystem::path& name, bool join);

  // Takes the first free name of the form cudump-PROGRAM-N, or cudump-PROGRAM-JOB-N, in the current folder.
  static Result<OutputFolder> create_for(const std::filesystem::path& program);

  // As the user knows it.
  [[nodiscard]] const std::filesystem::path& name() const { return name_; }
  [[nodiscard]] const std::filesystem::path& absolute_path() const { return absolute_path_; }
  // Other runs may be recording into it too.
  [[nodiscard]] bool is_shared() const { return is_shared_; }

  // Leaves things as they were before, when the program did not start.
  void undo() const;

 private:
  explicit OutputFolder(std::filesystem::path name);
  // False if an earlier run has this rank's place.
  Result<bool> claim(const JobPlace& place);

  std::filesystem::path name_, absolute_path_, claim_;
  bool existed_ = false, is_shared_ = false;
};

}  // namespace cudump
