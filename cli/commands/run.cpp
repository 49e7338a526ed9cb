// cudump run: starts a program with libcudump.so preloaded.
#include "trace/read/run.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <optional>

#include "base/environment.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/launch/child_process.h"
#include "cli/launch/driver_choice.h"
#include "cli/launch/executable.h"
#include "cli/launch/last_words.h"
#include "cli/launch/library_options.h"
#include "cli/launch/loader_setup.h"
#include "cli/launch/output_folder.h"
#include "cli/launch/packing.h"
#include "formatters/user/user_formatters.h"
#include "trace/data/capture.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

// As in a shell.
constexpr int exit_cannot_execute = 126;
constexpr int exit_not_found = 127;

struct RunSettings {
  std::string output;
  bool live = false, join = false;
  DriverChoice driver;
  std::vector<std::string> formatters;
  LibraryOptions library;
  std::vector<std::string> command_line;
};

// The paths become absolute, because the program may start others in another folder.
Result<> export_formatters(const RunSettings& settings) {
  std::vector<std::string> files = settings.formatters;
  if (files.empty()) {
    const std::string inherited = environment_text("CUDUMP_FORMATTERS");
    for (const std::string_view file : split(inherited, ':')) files.emplace_back(file);
  }
  if (const auto loaded = UserFormatters::load(files); !loaded) return tl::unexpected(loaded.error());
  std::string list;
  for (const std::string& file : files) {
    const std::string path = fs::absolute(file);
    if (path.find(':') != std::string::npos) return fail("cannot pass on {}: its path has a colon", path);
    list += (list.empty() ? "" : ":") + path;
  }
  export_text("CUDUMP_FORMATTERS", list);
  if (!settings.formatters.empty() && !settings.live)
    print_notice("a trace keeps the plain values: give --formatters to cudump show, or add --live");
  return {};
}

Ending report_failed_start(const std::string& name, int error) {
  const bool missing = error == ENOENT || error == ENOTDIR;
  print_notice(fmt::format("cannot run {}: {}", name, missing ? "not found" : error_text(error)));
  return {.status = missing ? exit_not_found : exit_cannot_execute};
}

// std::random_device would need glibc 2.36.
std::string new_run_token() {
  uint64_t bits = 0;
  if (getentropy(&bits, sizeof bits) != 0) bits = std::chrono::steady_clock::now().time_since_epoch().count();
  return fmt::format("{:016x}", bits);
}

void tell_of_captures(const OutputFolder& folder, const std::string& token) {
  const auto trace = Run::open(folder.absolute_path(), {.host = folder.is_shared() ? this_host() : ""});
  if (!trace) return print_notice(trace.error());
  std::vector<const Process*> own = (*trace)->processes();
  std::erase_if(own, [&](const Process* process) { return process->run != token; });
  const size_t captures = Capture::read_all(own).size();
  print_notice(captures == 0 ? "no launch was captured; cudump stats lists the kernels"
                             : fmt::format("launches captured for cudump replay: {}", captures));
}

// False if no call was recorded, and none may come. Trouble here is reported, but the exit status stays the program's.
bool finish_recording(Packing& packing, const OutputFolder& folder, const std::string& token, const Ending& ending) {
  const Packing::Outcome outcome = packing.finish([] { return !is_asked_to_stop(); });
  for (const std::string& problem : outcome.problems) print_notice(problem);
  if (const Result<> written = write_epilogue(folder, token, outcome, ending); !written)
    print_notice("the trace does not say how the program ended: " + written.error());
  const bool goes_on = outcome.running != 0 || (outcome.processes == 0 && has_living_descendant(token));
  if (goes_on) print_notice("a process that the program started is still alive, and goes on recording into the trace");
  if (outcome.processes != 0 && !environment_text("CUDUMP_CAPTURE").empty()) tell_of_captures(folder, token);
  if (outcome.processes != 0 && ending.status != 0)
    print_notice("the program failed; to ask why: cudump why " + shell_word(folder.name().string()));
  return goes_on || outcome.processes != 0;
}

Ending launch(const RunSettings& settings, const fs::path& program, const std::optional<OutputFolder>& folder) {
  const std::string& name = settings.command_line.front();
  export_text("CUDUMP_DIR", folder ? folder->absolute_path().string() : "");
  const std::string token = folder ? new_run_token() : "";
  export_text("CUDUMP_RUN", token);
  Packing packing(folder ? folder->absolute_path() : "", token);
  const auto ending = run_child(program, settings.command_line, [&] {
    if (folder) packing.start();
  });
  if (!ending) {
    if (folder) folder->undo();
    if (ending.error() != ENOENT) return report_failed_start(name, ending.error());
    // The file itself was there a moment ago.
    print_notice(fmt::format("cannot run {}: its interpreter was not found", name));
    return {.status = exit_cannot_execute};
  }

  if (folder && settings.output.empty() && JobPlace::from_environment().value_or(JobPlace()).rank == 0)
    print_notice(fmt::format("the trace is in {}", folder->name().string()));
  if (folder && finish_recording(packing, *folder, token, *ending)) return *ending;
  std::string cause;
  if (const auto obstacle = preload_obstacle(program)) {
    cause = fmt::format("{} {}, so libcudump.so cannot be preloaded into it", name, *obstacle);
  }
  if (folder) {
    print_notice("no CUDA call was recorded" + (cause.empty() ? "" : ": " + cause));
  } else if (!cause.empty()) {
    print_notice(cause);
  }
  return *ending;
}

// The output folder comes last, so that no other mistake leaves one behind.
Result<Ending> trace_program(const RunSettings& settings) {
  const std::string& name = settings.command_line.front();
  const auto program = find_program(name);
  if (!program) return report_failed_start(name, program.error());

  if (settings.join && settings.output.empty()) return fail("--join needs -o, to name the trace");
  LoaderSetup loader;
  export_flag("CUDUMP_LIVE", settings.live);
  const auto prepared = settings.library.export_all()
                            .and_then([&] { return export_formatters(settings); })
                            .and_then([&] { return settings.driver.export_to(loader); })
                            .and_then(find_tracer_library)
                            .and_then([&](const fs::path& library) { return loader.preload(library); });
  if (!prepared) return tl::unexpected(prepared.error());

  if (settings.live && settings.output.empty()) return launch(settings, *program, std::nullopt);
  const auto folder =
      settings.output.empty() ? OutputFolder::create_for(name) : OutputFolder::create(settings.output, settings.join);
  if (!folder) return tl::unexpected(folder.error());
  return launch(settings, *program, *folder);
}

std::vector<Option> options_of(RunSettings& settings) {
  std::vector<Option> options = {
      {"-o,--output", &settings.output, "Record into this new or empty folder, not cudump-PROGRAM-N", "DIR",
       "CUDUMP_DIR"},
      {"--join", &settings.join, "Add to the trace that -o names, as other runs may", "", "CUDUMP_JOIN"},
      {"--live", &settings.live, "Print calls on stderr, and record only if -o is given", "", "CUDUMP_LIVE"},
      {"--formatters", &settings.formatters, "Overrides for live text: TOML or a plug-in [CUDUMP_FORMATTERS]", "FILE"},
  };
  settings.driver.add_to(options);
  settings.library.add_to(options);
  return options;
}

}  // namespace

Command run_command() {
  const auto settings = std::make_shared<RunSettings>();
  return {.name = "run",
          .summary = "Run a program and trace its CUDA driver calls",
          .example = "cudump run -o trace -- python train.py",
          .options = options_of(*settings),
          .positionals = {{"PROGRAM", &settings->command_line, "The program and its arguments"}},
          .run = [settings] { return trace_program(*settings).map(end_like); }};
}

}  // namespace cudump
