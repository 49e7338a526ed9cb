// cudump export: a trace in another tool's format.
#include <fcntl.h>
#include <unistd.h>

#include "analysis/export/perfetto.h"
#include "cli/command.h"
#include "cli/filter_options.h"
#include "cli/output.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

struct Settings {
  std::string trace, format, output;
  std::vector<std::string> formatters;
  FilterOptions filter;
};

Result<> check_output(const Settings& settings) {
  std::error_code missing;
  for (const std::string& input : settings.formatters)
    if (fs::equivalent(input, settings.output, missing)) return fail("-o would overwrite the input {}", input);
  if (!fs::exists(settings.output, missing)) return {};
  for (fs::path folder = fs::canonical(settings.output, missing); folder.has_relative_path();
       folder = folder.parent_path())
    if (fs::equivalent(folder, settings.trace, missing))
      return fail("-o would overwrite {}, which is in the trace", settings.output);
  return {};
}

Result<int> run_export(const Settings& settings) {
  if (settings.format != "perfetto") return fail("--format takes perfetto, not \"{}\"", settings.format);
  auto filter = CallFilter::parse(settings.filter);
  if (!filter) return tl::unexpected(filter.error());
  const auto trace = Trace::open(settings.trace);
  if (!trace) return tl::unexpected(trace.error());
  const auto formatters = UserFormatters::load(settings.formatters, (*trace)->processes());
  if (!formatters) return tl::unexpected(formatters.error());
  if (auto checked = check_output(settings); !checked) return tl::unexpected(checked.error());
  const Descriptor file(settings.output.empty()
                            ? dup(STDOUT_FILENO)
                            : open(settings.output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file) return fail("cannot write {}: {}", settings.output, error_text(errno));

  Output output(file.get());
  const uint64_t timed =
      export_perfetto(**trace, *filter, **formatters, {output.text(), [&] { return output.flush_if_full(); }});
  if (output.flush()) {
    NoticePrinter(**trace).print_new();
    if (timed == 0)
      print_notice("there are no tracks for streams, as the trace has no GPU times: record with --gpu-times");
  }
  return output.finish();
}

}  // namespace

Command export_command() {
  const auto settings = std::make_shared<Settings>();
  settings->format = "perfetto";
  return {
      .name = "export",
      .summary = "Write a trace as a timeline for Perfetto",
      .example = "cudump export trace --format perfetto -o timeline.json",
      .options = with_filter_options(
          settings->filter, {{"--format", &settings->format, "perfetto: Trace Event JSON", "FORMAT"},
                             {"-o,--output", &settings->output, "Where to write; standard output by default", "FILE"},
                             {"--formatters", &settings->formatters, "Overrides: a TOML file or a plug-in", "FILE"}}),
      .positionals = {{"TRACE", &settings->trace, "A folder made by cudump run"}},
      .run = [settings] { return run_export(*settings); }};
}

}  // namespace cudump
