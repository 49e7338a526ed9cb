// cudump stats: where the calls, the time and the bytes went.
#include "analysis/memory_report.h"
#include "analysis/statistics_tables.h"
#include "cli/command.h"
#include "cli/filter_options.h"
#include "cli/output.h"
#include "cli/trace_input.h"
#include "trace/call_reader.h"

namespace cudump {
namespace {

struct Settings {
  TraceInput trace;
  std::string by = "function";
  FilterOptions filter;
  bool json = false, csv = false, memory = false;
};

void append_report(std::string& out, const Settings& settings, const std::optional<Table>& calls, const Table& copies) {
  if (settings.csv) return append_csv(out, calls ? *calls : copies);
  if (settings.json) {
    out += '{';
    if (calls) append_json(out += R"("calls":)", *calls);
    append_json(out += calls ? R"(,"copies":)" : R"("copies":)", copies);
    out += "}\n";
    return;
  }
  if (calls) append_text(out, *calls);
  if (!calls || !copies.rows.empty()) append_text(out += calls ? "\n" : "", copies);
}

Result<int> report_memory(const Settings& settings, Trace& trace) {
  const MemoryReport report = MemoryReport::of(trace);
  NoticePrinter(trace).print_new();
  for (const std::string& doubt : report.doubts) print_notice("the figures may be wrong, as " + doubt);
  Output output;
  output.text() = settings.json ? report.json() : settings.csv ? report.csv() : report.text();
  return output.finish();
}

Result<int> stats(const Settings& settings) {
  if (settings.json && settings.csv) return fail("--json and --csv cannot be used together");
  std::optional<CallStatistics> calls;
  if (settings.by == "function") calls.emplace(CallStatistics::By::function);
  if (settings.by == "kernel") calls.emplace(CallStatistics::By::kernel);
  if (settings.by == "thread") calls.emplace(CallStatistics::By::thread);
  if (settings.by == "caller") calls.emplace(CallStatistics::By::caller);
  if (settings.by == "rank") calls.emplace(CallStatistics::By::rank);
  if (!calls && settings.by != "direction")
    return fail("--by takes function, kernel, thread, rank, caller or direction, not \"{}\"", settings.by);
  auto filter = CallFilter::parse(settings.filter);
  if (!filter) return tl::unexpected(filter.error());
  const auto trace = settings.trace.open();
  if (!trace) return tl::unexpected(trace.error());

  if (settings.memory && (filter->is_active() || settings.by != "function"))
    return fail("--memory needs every call, so it takes no filter and no --by");
  if (settings.memory) return report_memory(settings, **trace);

  const auto has_stacks = [](const Process* process) { return process->other_definitions.contains("stack"); };
  if (settings.by == "caller" && std::ranges::none_of((*trace)->processes(), has_stacks))
    return fail("--by caller needs stacks, and this trace has none: record it with --stacks '*'");

  CopyStatistics copies;
  GpuStatistics gpu(**trace);
  if (settings.by == "kernel" && !filter->is_active()) gpu.add_all();
  const bool joins_gpu = settings.by == "kernel" && filter->is_active();
  CallReader reader(**trace);
  bool any_counted = false;
  for (const Call* call = nullptr; (call = reader.next()) && !filter->is_past(*call);) {
    const bool counted = filter->accepts(*call);
    any_counted |= counted;
    copies.add(*call, counted);
    if (counted && calls) calls->add(*call);
    if (counted && joins_gpu) gpu.add(*call);
  }
  NoticePrinter(**trace).print_new();
  if (filter->is_active() && !any_counted) print_notice(nothing_passes);
  Output output;
  append_report(output.text(), settings,
                calls ? std::optional(with_gpu_columns(table_of(*calls, settings.by), gpu.rows())) : std::nullopt,
                table_of(copies));
  return output.finish();
}

}  // namespace

Command stats_command() {
  const auto settings = std::make_shared<Settings>();
  return settings->trace.added_to(
      {.name = "stats",
       .summary = "Sum up the calls, times and copies of a trace",
       .example = "cudump stats trace --by kernel",
       .options = with_filter_options(
           settings->filter,
           {{"--by", &settings->by, "function (the default), kernel, thread, rank, caller, or direction for copies",
             "WHAT"},
            {"--memory", &settings->memory, "Device memory over time, and what was alive at its peak"},
            {"--json", &settings->json, "One JSON object"},
            {"--csv", &settings->csv, "The table that --by names, as CSV"}}),
       .run = [settings] { return stats(*settings); }});
}

}  // namespace cudump
