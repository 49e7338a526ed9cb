// What can be told about a program or a library without running it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/result.h"

namespace cudump {

// Searches PATH as a shell does. The error is an errno value.
tl::expected<std::filesystem::path, int> find_program(const std::string& name);

// Why the dynamic loader will not preload a library into the program, such as "is statically linked".
std::optional<std::string> preload_obstacle(const std::filesystem::path& program);

// Fails unless the file is a shared library for this processor.
Result<> check_shared_library(const std::filesystem::path& library);

// The parts of cudump that lie beside the running program, in a build tree or an installed one.
Result<std::filesystem::path> find_tracer_library();
Result<std::filesystem::path> find_simulator_library();
Result<std::filesystem::path> find_probe();
Result<std::filesystem::path> find_parquet_writer();

}  // namespace cudump
