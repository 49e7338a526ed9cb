// cudump reduce: cuts a failing run down to a small trace and a C++ program.
#include "replay/reduce/reduce.h"

#include <csignal>

#include "cli/launch/driver_choice.h"
#include "cli/launch/executable.h"
#include "cli/output.h"
#include "cli/replay_input.h"
#include "cli/trace_input.h"
#include "trace/data/capture.h"

namespace cudump {
namespace {

struct ReduceSettings {
  TraceInput trace;
  std::string output, reference, time_limit = "600";
  int64_t pid = 0;
  DriverChoice driver;
};

constinit std::atomic<bool> is_interrupted = false;

// None that is ignored, as under nohup. One may come twice: `timeout` sends it to the process and to its group.
void catch_interruptions() {
  struct sigaction catching = {}, usual = {};
  catching.sa_handler = [](int /*signal*/) { is_interrupted = true; };
  catching.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    sigaction(signal, nullptr, &usual);
    if (usual.sa_handler != SIG_IGN) sigaction(signal, &catching, nullptr);
  }
}

// The installed driver is no reference for what the simulator has recorded.
Result<std::string> reference_for(const ReduceSettings& settings, const Process& process) {
  if (!settings.reference.empty()) return DriverChoice::usable(settings.reference);
  const auto recorded = process.setup.find("driver");
  const bool is_simulated = recorded != process.setup.end() && recorded->second.ends_with("/sim/libcuda.so.1");
  if (!is_simulated && !settings.driver.is_simulator()) return "";
  return find_simulator_library().map([](const auto& path) { return path.string(); });
}

Result<int> run_reduce(const ReduceSettings& settings) {
  namespace fs = std::filesystem;
  if (settings.output.empty()) return fail("name a new folder with -o");
  const Result<uint64_t> seconds = parse_seconds(settings.time_limit);
  if (!seconds) return fail("--time-limit: {}", seconds.error());
  const auto trace = settings.trace.open();
  CUDUMP_TRY(trace);
  const auto input = ReplayInput::of(**trace, settings.pid);
  CUDUMP_TRY(input);
  const Result<std::string> driver = settings.driver.library(),
                            reference = reference_for(settings, *input->script.process);
  CUDUMP_TRY(driver);
  CUDUMP_TRY(reference);

  catch_interruptions();
  std::error_code error;
  const bool is_new = fs::create_directories(settings.output, error);
  if (error) return fail("cannot create {}: {}", settings.output, error.message());
  if (!fs::is_empty(settings.output, error)) return fail("{} is not empty", settings.output);
  const auto report = replay::reduce(input->script, {*driver, *reference, std::chrono::seconds(*seconds),
                                                     settings.output, print_notice, is_interrupted});
  if (!report && is_new) fs::remove_all(settings.output, error);
  return report.and_then([](const std::string& text) { return print_output(text); });
}

}  // namespace

Command reduce_command() {
  const auto settings = std::make_shared<ReduceSettings>();
  Command command{
      .name = "reduce",
      .summary = "Cut a run that faults, or differs between two drivers, down to a small trace and a C++ program",
      .example = "cudump reduce trace -o small",
      .options = {{"-o,--output", &settings->output, "A new or empty folder for them", "DIR"},
                  {"--reference", &settings->reference, "The driver that is right, if not the installed one", "LIB"},
                  {"--time-limit", &settings->time_limit, "Stop trying to remove calls after this long; 600",
                   "SECONDS"},
                  ReplayInput::process_option(&settings->pid)},
      .run = [settings] { return run_reduce(*settings); }};
  settings->driver.add_to(command.options);
  return settings->trace.added_to(std::move(command));
}

}  // namespace cudump
