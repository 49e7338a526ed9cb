// The parts of cudump that lie beside the running program, in a build tree or an installed one.
#pragma once

#include <filesystem>

#include "base/result.h"

namespace cudump {

Result<std::filesystem::path> find_tracer_library();
Result<std::filesystem::path> find_simulator_library();
Result<std::filesystem::path> find_probe();

}  // namespace cudump
