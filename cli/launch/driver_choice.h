// --sim and --driver, for the commands that use a driver.
#pragma once

#include "cli/command.h"
#include "cli/launch/loader_setup.h"

namespace cudump {

class DriverChoice {
 public:
  void add_to(std::vector<Option>& options);

  // An option overrides the other one's variable.
  bool is_simulator() const;
  // An absolute path, or nothing for the driver that the loader finds.
  Result<std::string> library() const;
  // Its absolute path, if it is a library for this processor.
  static Result<std::string> usable(const std::string& library);
  // Makes it the driver of the programs that are started from now on.
  Result<> export_to(LoaderSetup& loader) const;

 private:
  bool sim_ = false;
  std::string driver_;
};

}  // namespace cudump
