// cudump stats: where the calls, the time and the bytes went.
#include "analysis/gpu_report.h"
#include "analysis/memory_report.h"
#include "analysis/statistics.h"
#include "cli/command.h"
#include "cli/filter_options.h"
#include "cli/output.h"
#include "trace/call_reader.h"
#include "trace/text.h"

namespace cudump {
namespace {

struct Settings {
  std::string trace, by = "function";
  FilterOptions filter;
  bool json = false, csv = false, memory = false;
};

struct Table {
  struct Column {
    std::string_view name;
    bool is_time = false;
  };
  struct Row {
    std::string name;
    std::vector<std::optional<uint64_t>> numbers;
  };

  std::string_view subject;
  std::vector<Column> columns;
  std::vector<Row> rows = {};

  std::string key(size_t column) const {
    return fmt::format("{}{}", columns[column].name, columns[column].is_time ? "_ns" : "");
  }
};

Table table_of(const CallStatistics& calls, std::string_view subject) {
  Table table{subject, {{"calls"}, {"errors"}, {"total", true}, {"median", true}, {"p99", true}}};
  for (const CallStatistics::Row* row : calls.rows())
    table.rows.push_back(
        {row->name, {row->calls, row->errors, row->total_ns, row->times.percentile(50), row->times.percentile(99)}});
  return table;
}

// A kernel that only graphs ran may have no row yet. The longest GPU total comes first.
Table with_gpu_columns(Table table, std::map<std::string, GpuStatistics::Row> gpu) {
  if (gpu.empty()) return table;
  const size_t total = table.columns.size() + 1;
  table.columns.insert(table.columns.end(),
                       {{"gpu_runs"}, {"gpu_total", true}, {"gpu_median", true}, {"gpu_p99", true}});
  const auto fill = [](Table::Row& row, const GpuStatistics::Row& ran) {
    row.numbers.insert(row.numbers.end(), {ran.runs, ran.total_ns, ran.times.percentile(50), ran.times.percentile(99)});
  };
  for (Table::Row& row : table.rows) {
    fill(row, gpu[row.name]);
    gpu.erase(row.name);
  }
  for (const auto& [name, ran] : gpu) fill(table.rows.emplace_back(Table::Row{name, {0, 0, 0, {}, {}}}), ran);
  std::ranges::stable_sort(table.rows, std::greater(), [&](const Table::Row& row) { return row.numbers[total]; });
  return table;
}

Table table_of(const CopyStatistics& copies) {
  Table table{"direction", {{"copies"}, {"bytes"}}};
  for (const CopyStatistics::Row& row : copies.rows())
    table.rows.push_back({fmt::format("{} to {}", row.from, row.to), {row.copies, row.bytes}});
  return table;
}

std::string time_text(uint64_t nanoseconds) {
  const auto time = static_cast<double>(nanoseconds);
  if (time >= 1e9) return fmt::format("{:.2f} s", time / 1e9);
  if (time >= 1e6) return fmt::format("{:.2f} ms", time / 1e6);
  return time >= 1e3 ? fmt::format("{:.2f} us", time / 1e3) : fmt::format("{} ns", nanoseconds);
}

// The name comes last, since a kernel's may be longer than the screen.
void append_text(std::string& out, const Table& table) {
  std::vector<std::vector<std::string>> lines(1);
  for (const Table::Column& column : table.columns) lines.back().emplace_back(column.name);
  for (const Table::Row& row : table.rows) {
    std::vector<std::string>& cells = lines.emplace_back();
    for (size_t column = 0; const auto& number : row.numbers) {
      const bool is_time = table.columns[column++].is_time;
      cells.push_back(!number ? "-" : is_time ? time_text(*number) : std::to_string(*number));
    }
  }
  std::vector<size_t> widths(table.columns.size());
  for (const auto& cells : lines)
    for (size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], cells[column].size());
  for (size_t line = 0; line < lines.size(); ++line) {
    for (size_t column = 0; column < widths.size(); ++column)
      out += fmt::format("{:>{}}  ", lines[line][column], widths[column]);
    append_printable(out, line == 0 ? table.subject : table.rows[line - 1].name);
    out += '\n';
  }
}

void append_json(std::string& out, const Table& table) {
  out += '[';
  for (const Table::Row& row : table.rows) {
    out += fmt::format(R"({}{{"{}":)", out.back() == '[' ? "" : ",", table.subject);
    append_json_string(out, row.name);
    for (size_t column = 0; const auto& number : row.numbers)
      out += fmt::format(R"(,"{}":{})", table.key(column++), number ? std::to_string(*number) : "null");
    out += '}';
  }
  out += ']';
}

// A spreadsheet would run a cell that starts like a formula, even between quotes.
void append_csv_text(std::string& out, std::string_view name) {
  const std::string text = printable(name);
  out += text.find_first_of("=+-@ ") == 0 ? "\"'" : "\"";
  for (const char letter : text) out.append(letter == '"' ? 2 : 1, letter);
  out += '"';
}

void append_csv(std::string& out, const Table& table) {
  out += table.subject;
  for (size_t column = 0; column < table.columns.size(); ++column) (out += ',') += table.key(column);
  out += '\n';
  for (const Table::Row& row : table.rows) {
    append_csv_text(out, row.name);
    for (const auto& number : row.numbers) (out += ',') += number ? std::to_string(*number) : "";
    out += '\n';
  }
}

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
  if (!calls && settings.by != "direction")
    return fail("--by takes function, kernel, thread, caller or direction, not \"{}\"", settings.by);
  auto filter = CallFilter::parse(settings.filter);
  if (!filter) return tl::unexpected(filter.error());
  const auto trace = Trace::open(settings.trace);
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
  return {
      .name = "stats",
      .summary = "Sum up the calls, times and copies of a trace",
      .example = "cudump stats trace --by kernel",
      .options = with_filter_options(
          settings->filter, {{"--by", &settings->by,
                              "function (the default), kernel, thread, caller, or direction for copies alone", "WHAT"},
                             {"--memory", &settings->memory, "Device memory over time, and what was alive at its peak"},
                             {"--json", &settings->json, "One JSON object"},
                             {"--csv", &settings->csv, "The table that --by names, as CSV"}}),
      .positionals = {{"TRACE", &settings->trace, "A folder made by cudump run"}},
      .run = [settings] { return stats(*settings); }};
}

}  // namespace cudump
