// --sim and --driver, for the commands that use a driver.
#pragma once

#include "cli/command.h"

namespace cudump {

class DriverChoice {
 public:
  void add_to(std::vector<Option>& options);

  // An option overrides the other one's variable.
  bool is_simulator() const;
  // An absolute path, or nothing for the driver that the loader finds.
  Result<std::string> library() const;

 private:
  bool sim_ = false;
  std::string driver_;
};

}  // namespace cudump
