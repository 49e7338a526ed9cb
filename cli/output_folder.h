#pragma once

#include <filesystem>
#include <string>

#include "trace/result.h"

namespace cudump {

// The folder that one run records into.
class OutputFolder {
 public:
  static Result<OutputFolder> create(const std::filesystem::path& name);

  // Takes the first free name of the form cudump-PROGRAM-N in the current folder.
  static Result<OutputFolder> create_for(const std::filesystem::path& program);

  // As the user knows it.
  [[nodiscard]] const std::filesystem::path& name() const { return name_; }
  [[nodiscard]] const std::filesystem::path& absolute_path() const { return absolute_path_; }
  [[nodiscard]] bool has_calls() const;

  // Leaves things as they were before, when the program did not start.
  void undo() const;

 private:
  std::filesystem::path name_;
  std::filesystem::path absolute_path_;
  bool existed_ = false;
};

}  // namespace cudump
