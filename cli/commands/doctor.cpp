// cudump doctor: what works on this machine.
#include <csignal>
#include <cstring>

#include "base/files.h"
#include "cli/launch/child_process.h"
#include "cli/launch/driver_choice.h"
#include "cli/launch/executable.h"
#include "cli/launch/library_options.h"
#include "cli/output.h"
#include "doctor/diagnosis.h"
#include "trace/write/new_files.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

struct DoctorSettings {
  DriverChoice driver;
  bool json = false;
};

Result<doctor::ProbeRun> trace_probe(const fs::path& folder, bool gpu_times) {
  const auto probe = find_probe();
  if (!probe) return tl::unexpected(probe.error());
  CUDUMP_TRY(create_trace_folder(folder));
  export_text("CUDUMP_DIR", folder);
  export_flag("CUDUMP_GPU_TIMES", gpu_times);
  const fs::path failure_file = folder / "failure";
  const auto ending = run_child(*probe, {*probe, failure_file});
  if (!ending) return fail("cannot run {}: {}", probe->native(), error_text(ending.error()));
  std::string failure;
  if (ending->signal == SIGALRM)
    failure = "the driver did not answer in time";
  else if (ending->signal != 0)
    failure = fmt::format("a test program was ended by a signal: {}", strsignal(ending->signal));
  else if (ending->status != 0)
    failure = read_file(failure_file, 4096).value_or(fmt::format("a test program exited with {}", ending->status));
  return Run::open(folder).map([&](std::unique_ptr<Run> run) { return doctor::ProbeRun{std::move(run), failure}; });
}

doctor::Part part_of(std::string name, const Result<fs::path>& found) {
  return {std::move(name), found.has_value(), found ? "" : found.error()};
}

Result<fs::path> on_path(const std::string& program, std::string_view need) {
  return find_program(program).map_error([&](int) { return fmt::format("{} is not on PATH{}", program, need); });
}

Result<int> run_doctor(const DoctorSettings& settings) {
  // The user's options for recording are not the probe's.
  LibraryOptions::clear_variables();
  for (const char* variable : {"CUDUMP_LIVE", "CUDUMP_FORMATTERS"}) export_text(variable, "");
  LoaderSetup loader;
  CUDUMP_TRY(settings.driver.export_to(loader));
  CUDUMP_TRY(find_tracer_library().and_then([&](const fs::path& library) { return loader.preload(library); }));
  const auto scratch = loader.scratch_folder();
  if (!scratch) return tl::unexpected(scratch.error());
  const auto plain = trace_probe(*scratch / "plain", false);
  if (!plain) return tl::unexpected(plain.error());
  const auto timed = plain->failure.empty() ? trace_probe(*scratch / "timed", true) : doctor::ProbeRun();
  if (!timed) return tl::unexpected(timed.error());

  auto diagnosis = doctor::Diagnosis::of(*plain, *timed, settings.driver.is_simulator());
  diagnosis.parts.push_back(part_of("--sim", find_simulator_library()));
  diagnosis.parts.push_back(part_of("checks under Valgrind", on_path("valgrind", "")));
  diagnosis.parts.push_back(part_of("building plug-ins", on_path("c++", "; TOML formatters need no compiler")));
  return print_output(settings.json ? doctor::report_json(diagnosis) : doctor::report_text(diagnosis),
                      diagnosis.problem.empty() ? 0 : 1);
}

}  // namespace

Command doctor_command() {
  const auto settings = std::make_shared<DoctorSettings>();
  Command command{.name = "doctor",
                  .summary = "Say which driver is used and what works here; exit 0 if tracing does, 1 if not",
                  .example = "cudump doctor --sim",
                  .options = {{"--json", &settings->json, "The report as one JSON object"}},
                  .run = [settings] { return run_doctor(*settings); }};
  settings->driver.add_to(command.options);
  return command;
}

}  // namespace cudump
