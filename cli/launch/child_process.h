// Running a program so that whoever started cudump cannot tell it from the program itself.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/result.h"

namespace cudump {

struct Ending {
  int status = 0;  // As a shell reports it.
  int signal = 0;  // 0 if the program exited.
  int pid = 0;
};

// Runs the program to its end and passes signals on to it. The error is the errno value of a failed start.
// Signals are blocked from `on_start` on, and stay so.
tl::expected<Ending, int> run_child(
    const std::filesystem::path& program, std::vector<std::string> arguments,
    const std::function<void()>& on_start = [] {});

// Since the program has ended, as by Ctrl-C.
bool is_asked_to_stop();

// Kills this process with the program's signal if there was one. Otherwise gives the status to exit with.
int end_like(const Ending& ending);

}  // namespace cudump
