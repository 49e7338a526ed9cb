// cudump why: the first cause of a failure.
#include "analysis/why/why.h"

#include "analysis/stacks/resolver.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/trace_input.h"

namespace cudump {
namespace {

struct WhySettings {
  TraceInput trace;
  bool json = false;
};

Result<int> run_why(const WhySettings& settings) {
  const auto run = settings.trace.open();
  CUDUMP_TRY(run);
  Resolver resolver;
  StackFormat stacks = resolver.format();
  const Result<why::Answer> answer = why::explain(**run, stacks);
  CUDUMP_TRY(answer);
  NoticePrinter(**run).print_new();
  for (const std::string& problem : resolver.take_problems()) print_notice(problem);
  return print_output(settings.json ? why::answer_json(*answer) : why::answer_text(*answer),
                      answer->cause.empty() ? 0 : 1);
}

}  // namespace

Command why_command() {
  const auto settings = std::make_shared<WhySettings>();
  return settings->trace.added_to(
      {.name = "why",
       .summary = "Say why a program failed or hangs; exit 0 if nothing went wrong, 1 with a cause, 2 on trouble",
       .example = "cudump why trace",
       .options = {{"--json", &settings->json, "The answer as one JSON object, with every suspect"}},
       .run = [settings] { return run_why(*settings); }});
}

}  // namespace cudump
