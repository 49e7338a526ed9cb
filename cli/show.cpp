#include "cli/command.h"
#include "cli/output.h"
#include "formatters/render/call_json.h"
#include "formatters/render/call_text.h"
#include "formatters/user/user_formatters.h"
#include "trace/call_reader.h"

namespace cudump {
namespace {

struct Settings {
  std::string trace, columns;
  std::vector<std::string> formatters;
  bool json = false, about = false, full = false;
};

Result<int> show(const Settings& settings) {
  auto columns = Columns::parse(settings.columns);
  if (!columns) return tl::unexpected(columns.error());
  const auto trace = Trace::open(settings.trace);
  if (!trace) return tl::unexpected(trace.error());
  const auto formatters = UserFormatters::load(settings.formatters, (*trace)->processes());
  if (!formatters) return tl::unexpected(formatters.error());
  columns->process |= (*trace)->processes().size() > 1;

  Output output;
  NoticePrinter notices(**trace);
  notices.print_new();
  if (settings.about) {
    for (const Process* process : (*trace)->processes()) {
      append_process_json(output.text(), *process);
      output.text() += '\n';
    }
    return output.finish();
  }
  LineFormat format(*columns, settings.full);
  CallReader reader(**trace);
  for (Call* call = nullptr; output.flush_if_full() && (call = reader.next());) {
    (*formatters)->apply(*call);
    if (settings.json) {
      append_call_json(output.text(), *call);
      output.text() += '\n';
    } else {
      format.append(output.text(), *call);
    }
  }
  if (output.flush()) {
    notices.print_new();
    (*formatters)->report_unused();
    for (const std::string& problem : (*formatters)->take_problems()) print_notice(problem);
  }
  return output.finish();
}

}  // namespace

Command show_command() {
  const auto settings = std::make_shared<Settings>();
  return {.name = "show",
          .summary = "Print the calls of a trace",
          .example = "cudump show trace --columns time",
          .options = {{"--json", &settings->json, "One JSON object for each call"},
                      {"--about", &settings->about,
                       "No calls: a JSON object for each process, with its command and set-up"},
                      {"--columns", &settings->columns, "Any of process, thread and time, with commas", "LIST"},
                      {"--formatters", &settings->formatters, "Overrides: a TOML file or a plug-in", "FILE"},
                      {"--full", &settings->full, "Do not shorten long runs of bytes"}},
          .positionals = {{"TRACE", &settings->trace, "A folder made by cudump run"}},
          .run = [settings] { return show(*settings); }};
}

}  // namespace cudump
