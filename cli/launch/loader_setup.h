#pragma once

#include <filesystem>

#include "base/result.h"

namespace cudump {

// Sets the dynamic loader's variables in this process, for a child to inherit. What they held is kept.
// They have no quoting, so an awkward path is reached through links that last as long as this object.
class LoaderSetup {
 public:
  LoaderSetup() = default;
  LoaderSetup(const LoaderSetup&) = delete;
  LoaderSetup& operator=(const LoaderSetup&) = delete;
  ~LoaderSetup();

  Result<> preload(const std::filesystem::path& library);

  // Makes libcuda.so.1 and libcuda.so mean this file, whatever its own name.
  Result<> substitute_driver(const std::filesystem::path& driver);

  // A temporary folder that lasts as long as this object. The links are in it.
  Result<std::filesystem::path> scratch_folder();

 private:
  Result<> link(const std::filesystem::path& target, const std::filesystem::path& name);
  Result<> link_driver(const std::filesystem::path& driver);

  std::filesystem::path link_folder_;  // Empty until a link is needed.
};

}  // namespace cudump
