// cudump export: a trace in another tool's format.
#include "analysis/export/export.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "cli/command.h"
#include "cli/filter_options.h"
#include "cli/output.h"
#include "cli/trace_input.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

struct ExportSettings {
  TraceInput trace;
  std::string format, output;
  FilterOptions filter;
};

Result<> check_output(const ExportSettings& settings) {
  std::error_code missing;
  for (const std::string& input : settings.trace.formatters)
    if (fs::equivalent(input, settings.output, missing)) return fail("-o would overwrite the input {}", input);
  if (!fs::exists(settings.output, missing)) return {};
  for (fs::path folder = fs::canonical(settings.output, missing); folder.has_relative_path();
       folder = folder.parent_path())
    if (fs::equivalent(folder, settings.trace.path, missing))
      return fail("-o would overwrite {}, which is in the trace", settings.output);
  return {};
}

Result<int> run_export(const ExportSettings& settings) {
  const bool is_table = settings.format == "jsonl";
  if (!is_table && settings.format != "perfetto")
    return fail("--format takes perfetto or jsonl, not \"{}\"", settings.format);
  if (is_table && settings.output.empty())
    return fail("--format jsonl writes a file for each process: name a folder with -o");
  auto filter = CallFilter::parse(settings.filter);
  if (!filter) return tl::unexpected(filter.error());
  const auto trace = settings.trace.open();
  if (!trace) return tl::unexpected(trace.error());
  CUDUMP_TRY(check_output(settings));
  if (is_table) {
    CUDUMP_TRY(export_jsonl(**trace, *filter, settings.output));
    NoticePrinter(**trace).print_new();
    return 0;
  }
  const Descriptor file(settings.output.empty()
                            ? dup(STDOUT_FILENO)
                            : open(settings.output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file) return fail("cannot write {}: {}", settings.output, error_text(errno));

  Output output(file.get());
  const uint64_t timed = export_perfetto(**trace, *filter, {output.text(), [&] { return output.flush_if_full(); }});
  if (output.flush()) {
    NoticePrinter(**trace).print_new();
    if (timed == 0)
      print_notice("there are no tracks for streams, as the trace has no GPU times: record with --gpu-times");
  }
  return output.finish();
}

}  // namespace

Command export_command() {
  const auto settings = std::make_shared<ExportSettings>();
  settings->format = "perfetto";
  return settings->trace.added_to(
      {.name = "export",
       .summary = "Write a trace as a timeline for Perfetto, or as a table for DuckDB and Spark",
       .example = "cudump export trace --format perfetto -o timeline.json",
       .options = with_filter_options(settings->filter,
                                      {{"--format", &settings->format, "perfetto (the default), or jsonl", "FORMAT"},
                                       {"-o,--output", &settings->output,
                                        "A file for perfetto, or else standard output; a folder for jsonl", "PATH"},
                                       settings->trace.formatters_option()}),
       .run = [settings] { return run_export(*settings); }});
}

}  // namespace cudump
