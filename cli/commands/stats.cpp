// cudump stats: where the calls, the time and the bytes went.
#include "analysis/memory/report/report.h"
#include "analysis/stacks/resolver.h"
#include "analysis/stats/count_calls.h"
#include "analysis/stats/line_statistics.h"
#include "analysis/stats/statistics_tables.h"
#include "base/json.h"
#include "cli/command.h"
#include "cli/filter_options.h"
#include "cli/output.h"
#include "cli/trace_input.h"
#include "trace/read/run.h"

namespace cudump {
namespace {

struct StatsSettings {
  TraceInput trace;
  std::string by = "function", html;
  FilterOptions filter;
  bool json = false, csv = false, memory = false;
};

std::string report_of(const StatsSettings& settings, const std::optional<Table>& calls, const Table& copies) {
  if (settings.csv) return csv_of(calls ? *calls : copies);
  if (settings.json) {
    std::map<std::string, Table> tables{{"copies", copies}};
    if (calls) tables["calls"] = *calls;
    return json_line(tables);
  }
  if (!calls) return text_of(copies);
  return copies.rows.empty() ? text_of(*calls) : text_of(*calls) + '\n' + text_of(copies);
}

Result<int> report_memory(const StatsSettings& settings, Run& run) {
  Resolver resolver;
  // Only the page gives the lines of allocations, and native frames are slow to name.
  StackFormat stacks = settings.html.empty() ? StackFormat() : resolver.format();
  const memory::Report report = memory::Report::of(run, stacks);
  NoticePrinter(run).print_new();
  for (const std::string& problem : resolver.take_problems()) print_notice(problem);
  for (const std::string& doubt : report.doubts) print_notice("the figures may be wrong, as " + doubt);
  if (!settings.html.empty()) {
    CUDUMP_TRY(write_page(settings.html, memory::report_html(report, settings.trace.path)));
    return 0;
  }
  if (settings.json) return print_output(memory::report_json(report));
  return print_output(settings.csv ? memory::report_csv(report) : memory::report_text(report));
}

Result<> check_html_option(const StatsSettings& settings) {
  if (settings.html.empty()) return {};
  if (!settings.memory) return fail("--html draws device memory, so it needs --memory");
  if (settings.json || settings.csv) return fail("--html cannot go with --json or --csv");
  std::error_code missing;
  if (std::filesystem::equivalent(settings.trace.path, settings.html, missing))
    return fail("--html would overwrite the input {}", settings.trace.path);
  return {};
}

Result<int> report_lines(const StatsSettings& settings, Run& run, CallFilter& filter) {
  const auto has_lines = [](const Process* process) {
    return !process->definitions("stack").empty() || !process->definitions(python_stack_definition).empty();
  };
  if (std::ranges::none_of(run.processes(), has_lines))
    return fail("--by line needs Python lines or stacks, and this trace has none: record it with --stacks '*'");
  Resolver resolver;
  StackFormat stacks = resolver.format();
  CopyStatistics copies;
  const Table lines = count_by_line(run, filter, stacks, copies);
  NoticePrinter(run).print_new();
  for (const std::string& problem : resolver.take_problems()) print_notice(problem);
  if (filter.is_active() && lines.rows.empty()) print_notice(nothing_passes);
  return print_output(report_of(settings, lines, table_of(copies)));
}

Result<int> stats(const StatsSettings& settings) {
  if (settings.json && settings.csv) return fail("--json and --csv cannot be used together");
  CUDUMP_TRY(check_html_option(settings));
  std::optional<CallStatistics> calls;
  if (settings.by == "function") calls.emplace(CallStatistics::By::function);
  if (settings.by == "kernel") calls.emplace(CallStatistics::By::kernel);
  if (settings.by == "thread") calls.emplace(CallStatistics::By::thread);
  if (settings.by == "caller") calls.emplace(CallStatistics::By::caller);
  if (settings.by == "rank") calls.emplace(CallStatistics::By::rank);
  if (!calls && settings.by != "direction" && settings.by != "line")
    return fail("--by takes function, kernel, line, thread, rank, caller or direction, not \"{}\"", settings.by);
  auto filter = CallFilter::parse(settings.filter);
  if (!filter) return tl::unexpected(filter.error());
  const auto trace = settings.trace.open();
  if (!trace) return tl::unexpected(trace.error());

  if (settings.memory && (filter->is_active() || settings.by != "function"))
    return fail("--memory needs every call, so it takes no filter and no --by");
  if (settings.memory) return report_memory(settings, **trace);
  if (settings.by == "line") return report_lines(settings, **trace, *filter);

  const auto has_stacks = [](const Process* process) { return !process->definitions("stack").empty(); };
  if (settings.by == "caller" && std::ranges::none_of((*trace)->processes(), has_stacks))
    return fail("--by caller needs stacks, and this trace has none: record it with --stacks '*'");

  CopyStatistics copies;
  GpuStatistics gpu(**trace);
  if (settings.by == "kernel" && !filter->is_active()) gpu.add_all();
  const bool joins_gpu = settings.by == "kernel" && filter->is_active();
  const bool any_counted = count_calls(**trace, *filter, copies, calls ? &*calls : nullptr, joins_gpu ? &gpu : nullptr);
  NoticePrinter(**trace).print_new();
  if (filter->is_active() && !any_counted) print_notice(nothing_passes);
  std::optional<Table> table;
  if (calls) table = with_gpu_columns(table_of(*calls, settings.by), gpu.rows());
  return print_output(report_of(settings, table, table_of(copies)));
}

}  // namespace

Command stats_command() {
  const auto settings = std::make_shared<StatsSettings>();
  return settings->trace.added_to(
      {.name = "stats",
       .summary = "Sum up the calls, times and copies of a trace",
       .example = "cudump stats trace --by kernel",
       .options = with_filter_options(
           settings->filter,
           {{"--by", &settings->by,
             "function (the default), kernel, line, thread, rank, caller, or direction for copies", "WHAT"},
            {"--memory", &settings->memory, "Device memory over time, what was alive at its peak, and tensors by line"},
            {"--html", &settings->html, "With --memory: draw it over time, by line, as a page", "FILE"},
            {"--json", &settings->json, "One JSON object"},
            {"--csv", &settings->csv, "The table that --by names, as CSV"}}),
       .run = [settings] { return stats(*settings); }});
}

}  // namespace cudump
