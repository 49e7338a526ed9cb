// cudump check: API misuse in a trace.
#include "analysis/check/check.h"

#include "analysis/stacks/resolver.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/trace_input.h"

namespace cudump {
namespace {

struct CheckSettings {
  TraceInput trace;
  bool json = false, list = false;
  check::Options options;
};

Result<int> list_rules() {
  Output output;
  for (const check::RuleKind* kind : check::rule_kinds()) {
    const std::string_view option = kind->asked == check::Asked::always       ? ""
                                    : kind->asked == check::Asked::with_leaks ? " (--leaks)"
                                                                              : " (--possible)";
    output.text() += fmt::format("{:<25}{}{}\n", kind->id, kind->summary, option);
  }
  return output.finish();
}

Result<int> run_check(const CheckSettings& settings) {
  if (settings.list) return list_rules();
  if (settings.trace.path.empty()) return fail("check needs a TRACE, or --list");
  const auto run = settings.trace.open();
  if (!run) return tl::unexpected(run.error());
  Resolver resolver;
  StackFormat stacks = resolver.format();
  const auto report = check::check(**run, settings.options, stacks);
  if (!report) return tl::unexpected(report.error());
  NoticePrinter(**run).print_new();
  for (const std::string& problem : resolver.take_problems()) print_notice(problem);
  return print_output(settings.json ? check::report_json(*report) : check::report_text(*report),
                      report->findings.empty() ? 0 : 1);
}

}  // namespace

Command check_command() {
  const auto settings = std::make_shared<CheckSettings>();
  return settings->trace.added_to(
      {.name = "check",
       .summary = "Find API misuse in a trace; exit 0 if clean, 1 with findings, 2 on trouble",
       .example = "cudump check trace --leaks --disable failed-call",
       .options = {{"--leaks", &settings->options.leaks, "Also report what was alive at exit"},
                   {"--possible", &settings->options.possible, "Also report what depends on what a kernel does"},
                   {"--disable", &settings->options.disabled, "Switch off rules", "ID[,ID]"},
                   {"--list", &settings->list, "List the rules"},
                   settings->trace.formatters_option(),
                   {"--json", &settings->json, "The report as one JSON object"}},
       .run = [settings] { return run_check(*settings); }},
      false);
}

}  // namespace cudump
