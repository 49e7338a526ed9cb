// cudump hold and cudump resume: a process gives its GPU back for a while.
#include "hold/hold.h"

#include "cli/command.h"
#include "cli/launch/driver_choice.h"
#include "cli/output.h"

namespace cudump {
namespace {

struct HoldSettings {
  std::string name;
  int64_t seconds = 30;
  bool force = false;
  DriverChoice driver;
};

Result<int> run_hold(const HoldSettings& settings, Result<std::string> (*act)(const hold::Request&)) {
  constexpr int64_t longest = 86'400;
  if (settings.seconds < 1 || settings.seconds > longest)
    return fail("--timeout takes 1 to {} seconds, not {}", longest, settings.seconds);
  const auto driver = settings.driver.library();
  CUDUMP_TRY(driver);
  const auto report =
      act({settings.name, *driver, static_cast<unsigned>(settings.seconds), settings.force, print_notice});
  CUDUMP_TRY(report);
  return print_output(*report);
}

Command with_subject(Command command, HoldSettings& settings) {
  settings.driver.add_to(command.options);
  command.positionals.push_back(
      {"PID|TRACE", &settings.name, "A process, or a running trace for all of its processes"});
  return command;
}

}  // namespace

Command hold_command() {
  const auto settings = std::make_shared<HoldSettings>();
  return with_subject(
      {.name = "hold",
       .summary = "Stop a process's CUDA work, and give its GPU memory back until cudump resume",
       .example = "cudump hold trace --timeout 60",
       .options = {{"--timeout", &settings->seconds, "The longest wait for the work that it has queued; 30", "SECONDS"},
                   {"--force", &settings->force, "Even if the host seems to have too little memory"}},
       .run = [settings] { return run_hold(*settings, hold::hold); }},
      *settings);
}

Command resume_command() {
  const auto settings = std::make_shared<HoldSettings>();
  return with_subject({.name = "resume",
                       .summary = "Let a process go on after cudump hold",
                       .example = "cudump resume trace",
                       .options = {{"--force", &settings->force, "Even if the GPU seems to have too little memory"}},
                       .run = [settings] { return run_hold(*settings, hold::resume); }},
                      *settings);
}

}  // namespace cudump
