// cudump replay: runs captured launches again, or a whole run.
#include "replay/capture/replay.h"

#include "base/text.h"
#include "cli/command.h"
#include "cli/launch/driver_choice.h"
#include "cli/output.h"
#include "cli/replay_input.h"
#include "cli/trace_input.h"
#include "replay/whole/whole_run.h"

namespace cudump {
namespace {

struct ReplaySettings {
  TraceInput trace;
  std::string launch, module, type, absolute, relative, save, counters;
  std::vector<std::string> kernels;
  int64_t device = 0, pid = 0;
  bool all = false, checksums = false, list = false, relocate = false, no_compare = false;
  DriverChoice driver;
};

constexpr const char* usual_counters = "usual";

std::optional<std::vector<std::string>> counters_of(const ReplaySettings& settings) {
  if (settings.counters.empty()) return std::nullopt;
  const std::vector<std::string_view> names =
      split(settings.counters == usual_counters ? std::string_view() : settings.counters, ',');
  return std::vector<std::string>(names.begin(), names.end());
}

Result<LoadedDriver> start_driver(const ReplaySettings& settings) {
  auto driver = settings.driver.library().and_then(LoadedDriver::load);
  CUDUMP_TRY(driver);
  CUDUMP_TRY(driver->start(static_cast<int>(std::clamp<int64_t>(settings.device, -1, INT32_MAX))));
  return driver;
}

Result<int> list_counters(const ReplaySettings& settings) {
  const auto profiler = replay::Profiler::load({});
  CUDUMP_TRY(profiler);
  return start_driver(settings)
      .and_then([&](const LoadedDriver& driver) { return (*profiler)->list(driver); })
      .and_then([](const std::string& text) { return print_output(text); });
}

Result<int> replay_all(const ReplaySettings& settings, Run& run) {
  const bool is_for_captures =
      settings.list || settings.no_compare ||
      !(settings.launch + settings.module + settings.type + settings.absolute + settings.relative + settings.save)
           .empty();
  if (is_for_captures) return fail("--all cannot be used with the options for captured launches");
  if (settings.device != 0)
    return fail("--all uses the recorded devices; CUDA_VISIBLE_DEVICES chooses which GPUs those are");
  const Result<std::string> driver = settings.driver.library();
  CUDUMP_TRY(driver);
  replay::WholeRunOptions options{*driver, settings.relocate, counters_of(settings)};
  for (const std::string& text : settings.kernels) {
    const auto choices = LaunchChoice::parse(text);
    CUDUMP_TRY(choices);
    std::ranges::copy(*choices, std::back_inserter(options.counted_launches));
  }
  const auto input = ReplayInput::of(run, settings.pid);
  CUDUMP_TRY(input);
  if (settings.checksums && !input->survey.has_scans)
    return fail("the trace has no checksums: record with cudump run --replayable --checksums");
  const auto report = replay::replay_whole_run(run, input->script, input->survey, options);
  CUDUMP_TRY(report);
  return print_output(report->text, report->differs ? 1 : 0);
}

Result<double> parse_tolerance(const std::string& text) {
  const double number = text.empty() ? 0 : parse_number<double>(text).value_or(-1);
  if (number >= 0) return number;
  return fail("a tolerance is a number from 0, such as 1e-5, not \"{}\"", text);
}

Result<replay::Options> options_of(const ReplaySettings& settings) {
  const auto type = replay::ElementType::named(settings.type);
  if (!type) return tl::unexpected(type.error());
  replay::Options options{.type = *type, .relocate = settings.relocate, .save = settings.save};
  if (settings.absolute.empty() && settings.relative.empty()) return options;
  if (settings.type.empty()) return fail("a tolerance needs --as, to say what the values are");
  const Result<double> absolute = parse_tolerance(settings.absolute), relative = parse_tolerance(settings.relative);
  CUDUMP_TRY(absolute);
  CUDUMP_TRY(relative);
  options.tolerance = {.absolute = *absolute, .relative = *relative};
  return options;
}

// Numbers count from 1.
struct Chosen {
  size_t first, last;
};

Result<Chosen> choose(const ReplaySettings& settings, size_t count) {
  if (count == 0)
    return fail("{} has no captured launch: record with cudump run --capture KERNEL, or use --all",
                settings.trace.path);
  if (settings.launch.empty()) return Chosen{1, count};
  const size_t number = parse_number(settings.launch).value_or(0);
  if (number >= 1 && number <= count) return Chosen{number, number};
  return fail("there is no launch {}: {} has launches 1 to {} (see --list)", settings.launch, settings.trace.path,
              count);
}

Result<int> replay_launches(const ReplaySettings& settings, const Run& run, const std::vector<Capture>& captures,
                            Chosen chosen) {
  auto options = options_of(settings);
  if (!options) return tl::unexpected(options.error());
  const auto counters = counters_of(settings);
  const auto profiler = counters ? replay::Profiler::load(*counters) : nullptr;
  CUDUMP_TRY(profiler);
  options->profiler = profiler->get();
  const auto image = settings.module.empty() ? std::string() : replay::read_module_file(settings.module);
  if (!image) return tl::unexpected(image.error());
  const auto load = [&](size_t number) {
    return replay::Contents::load(run.files(), captures[number - 1], !settings.no_compare, *image)
        .map_error([&](const std::string& cause) { return fmt::format("launch {}: {}", number, cause); });
  };
  // All are found whole before any runs, and only one is in memory at a time.
  for (size_t number = chosen.first + 1; number <= chosen.last; ++number) CUDUMP_TRY(load(number));
  Result<replay::Contents> contents = load(chosen.first);
  if (!contents) return tl::unexpected(contents.error());
  if (std::error_code error; !settings.save.empty() && !create_directories(options->save, error) && error)
    return fail("cannot create {}: {}", settings.save, error.message());

  const Result<LoadedDriver> driver = start_driver(settings);
  CUDUMP_TRY(driver);
  Output output;
  bool differs = false;
  for (size_t number = chosen.first; number <= chosen.last; ++number) {
    const Capture& capture = captures[number - 1];
    if (number != chosen.first) contents = load(number);
    if (!contents) return tl::unexpected(contents.error());
    output.text() += replay::describe_launch(capture, number);
    output.flush();
    const auto outcome = replay::run(*driver, capture, number, std::move(*contents), *options);
    if (!outcome) return fail("launch {}: {}", number, outcome.error());
    output.text() += replay::describe_outcome(capture, *outcome, *options);
    output.flush();
    differs |= outcome->differs();
  }
  return output.finish(differs ? 1 : 0);
}

Result<int> run_replay(const ReplaySettings& settings) {
  if (settings.counters == "help") return list_counters(settings);
  if (settings.trace.path.empty()) return fail("TRACE is required (see cudump replay --help)");
  if (!settings.kernels.empty() && !(settings.all && counters_of(settings)))
    return fail("--kernel chooses the launches for --all --counters");
  if (!settings.all && (settings.checksums || settings.pid != 0)) return fail("--checksums and --process need --all");
  const auto trace = settings.trace.open();
  if (!trace) return tl::unexpected(trace.error());
  if (settings.all) return replay_all(settings, **trace);
  const std::vector<Capture> captures = Capture::read_all((*trace)->processes());
  // They say why a launch was not captured.
  if (captures.empty() || settings.list || !(*trace)->gaps().empty()) NoticePrinter(**trace).print_new();
  const auto chosen = choose(settings, captures.size());
  if (!chosen) return tl::unexpected(chosen.error());
  if (!settings.list) return replay_launches(settings, **trace, captures, *chosen);
  Output output;
  for (size_t number = chosen->first; number <= chosen->last; ++number)
    output.text() +=
        replay::describe_launch(captures[number - 1], number) + replay::describe_buffers(captures[number - 1]);
  return output.finish();
}

}  // namespace

Command replay_command() {
  const auto settings = std::make_shared<ReplaySettings>();
  Command command{
      .name = "replay",
      .summary = "Run captured launches or a whole run again; exit 0 if outputs are equal, 1 if not, 2 on trouble",
      .example = "cudump replay trace --launch 2 --module edited.ptx --as f32 --tolerance 1e-5",
      .options = {{"--all", &settings->all, "Make all the calls of a run that was recorded with --replayable"},
                  {"--checksums", &settings->checksums,
                   "With --all, insist on a trace that can name the first kernel that differs"},
                  ReplayInput::process_option(&settings->pid),
                  {"--counters", &settings->counters,
                   "Read these hardware counters, or the usual ones; help lists them", "[LIST]", "", usual_counters},
                  {"--kernel", &settings->kernels, "With --all --counters, these launches, and not each kernel's first",
                   "KERNEL[#N]"},
                  {"--list", &settings->list, "List the captured launches and their buffers, and run nothing"},
                  {"--launch", &settings->launch, "Only this one of them, from 1", "N"},
                  {"--module", &settings->module, "Take the kernel from this PTX, cubin or fatbin", "FILE"},
                  {"--as", &settings->type, "Compare and save as f32, f16, bf16, f64 or i32", "TYPE"},
                  {"--tolerance", &settings->absolute, "Let values differ by this much", "ERROR"},
                  {"--relative-tolerance", &settings->relative, "And by this share of the recorded value", "SHARE"},
                  {"--save", &settings->save, "Write the buffers there, as .npy files", "DIR"},
                  {"--relocate", &settings->relocate, "Put the buffers at other addresses than the recorded ones"},
                  {"--no-compare", &settings->no_compare, "Only launch, so a capture needs no outputs"},
                  {"--device", &settings->device, "The GPU to run on; 0", "N"}},
      .run = [settings] { return run_replay(*settings); }};
  settings->driver.add_to(command.options);
  return settings->trace.added_to(std::move(command), false);
}

}  // namespace cudump
