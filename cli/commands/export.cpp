// cudump export: a trace in another tool's format.
#include "analysis/export/export.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "cli/command.h"
#include "cli/filter_options.h"
#include "cli/launch/child_process.h"
#include "cli/launch/executable.h"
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

// Arrow's library is many times the size of this program, so the Python package writes the files.
Result<int> hand_over_to_python(const ExportSettings& settings) {
  const Result<fs::path> writer = find_parquet_writer();
  CUDUMP_TRY(writer);
  std::vector<std::string> words{*writer};
  const auto add = [&](std::string_view option, const std::vector<std::string>& values) {
    for (const std::string& value : values)
      if (!value.empty()) words.push_back(fmt::format("--{}={}", option, value));
  };
  const FilterOptions& filter = settings.filter;
  add("output", {settings.output});
  add("rank", {settings.trace.ranks});
  add("formatters", settings.trace.formatters);
  add("only", filter.only);
  add("skip", filter.skip);
  add("kernel", filter.kernels);
  add("thread", filter.threads);
  add("process", filter.processes);
  add("range", {filter.range});
  if (filter.failed) words.emplace_back("--failed");
  words.insert(words.end(), {"--", settings.trace.path});
  const auto ending = run_child(*writer, words);
  if (!ending) return fail("cannot run {}: {}", writer->native(), error_text(ending.error()));
  constexpr int not_found = 127;
  if (ending->status == not_found) return fail("--format parquet needs Python 3.10 or later, with pyarrow");
  return end_like(*ending);
}

Result<int> run_export(const ExportSettings& settings) {
  const bool is_table = settings.format == "jsonl" || settings.format == "parquet";
  if (!is_table && settings.format != "perfetto")
    return fail("--format takes perfetto, jsonl or parquet, not \"{}\"", settings.format);
  if (is_table && settings.output.empty())
    return fail("--format {} writes a file for each process: name a folder with -o", settings.format);
  auto filter = CallFilter::parse(settings.filter);
  if (!filter) return tl::unexpected(filter.error());
  CUDUMP_TRY(check_output(settings));
  if (settings.format == "parquet") return hand_over_to_python(settings);
  const auto trace = settings.trace.open();
  if (!trace) return tl::unexpected(trace.error());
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
       .summary = "Write a trace as a timeline for Perfetto, or as tables for DuckDB and Spark",
       .example = "cudump export trace --format perfetto -o timeline.json",
       .options = with_filter_options(
           settings->filter, {{"--format", &settings->format, "perfetto (the default), parquet or jsonl", "FORMAT"},
                              {"-o,--output", &settings->output,
                               "A file for perfetto, or else standard output; a folder for the others", "PATH"},
                              settings->trace.formatters_option()}),
       .run = [settings] { return run_export(*settings); }});
}

}  // namespace cudump
