#include "cli/launch/driver_choice.h"

#include "base/environment.h"
#include "cli/launch/executable.h"
#include "cli/launch/library_options.h"

namespace cudump {

void DriverChoice::add_to(std::vector<Option>& options) {
  options.push_back({"--sim", &sim_, "Use the simulated driver, which needs no GPU", "", "CUDUMP_SIM"});
  options.push_back({"--driver", &driver_, "Use this library as the CUDA driver", "LIB", "CUDUMP_DRIVER"});
}

bool DriverChoice::is_simulator() const {
  return sim_ && (driver_.empty() || environment_text("CUDUMP_DRIVER") == driver_);
}

Result<std::string> DriverChoice::library() const {
  if (sim_ && !driver_.empty() && environment_flag("CUDUMP_SIM") == is_simulator())
    return fail("--sim and --driver cannot be used together");
  if (is_simulator()) return find_simulator_library().map([](const auto& path) { return path.string(); });
  return driver_.empty() ? driver_ : usable(driver_);
}

Result<std::string> DriverChoice::usable(const std::string& library) {
  if (const auto checked = check_shared_library(library); !checked)
    return fail("cannot use {} as the driver: {}", library, checked.error());
  return std::filesystem::absolute(library).string();
}

Result<> DriverChoice::export_to(LoaderSetup& loader) const {
  const auto driver = library();
  if (!driver) return tl::unexpected(driver.error());
  const bool sim = is_simulator();
  export_flag("CUDUMP_SIM", sim);
  if (driver->empty()) return {};
  export_text("CUDUMP_DRIVER", sim ? "" : *driver);
  export_flag("CUDUMP_DRIVER_ON_PATH", true);
  return loader.substitute_driver(*driver);
}

}  // namespace cudump
