#include "python/reader/answers.h"

#include "analysis/check/check.h"
#include "analysis/diff/describe/request.h"
#include "analysis/diff/report/render.h"
#include "analysis/tables/tables.h"
#include "analysis/why/why.h"
#include "base/text.h"
#include "formatters/render/call_json.h"
#include "python/reader/streams.h"

namespace cudump::reader {
namespace {

std::string with_text(const std::string& report, const std::string& text) {
  std::string both;
  JsonWriter json(both);
  json.object("json", [&] { json.raw(report); }, "text", text);
  return both;
}

std::string processes_of(const Run& run) {
  std::string text;
  JsonWriter json(text);
  json.list(run.processes(),
            [&](const Process* process) { json.object("key", tables::key_of_process(*process), "about", *process); });
  return text;
}

std::vector<std::string> printable_all(std::vector<std::string> texts) {
  for (std::string& text : texts) text = printable(text);
  return texts;
}

std::vector<std::string> gaps_of(const Run& run) {
  std::vector<std::string> messages;
  messages.reserve(run.gaps().size());
  for (const Gap& gap : run.gaps()) messages.push_back(printable(gap.message));
  return messages;
}

}  // namespace

Result<std::string> answer(Run& run, const Request& request) {
  const std::string question = request.text("question");
  if (question == "processes") return processes_of(run);
  if (question == "notices") return json_line(printable_all(run.notices()));
  if (question == "gaps") return json_line(gaps_of(run));
  if (question == "count") return count_calls(run, request).map([](uint64_t count) { return std::to_string(count); });
  Resolver resolver;
  StackFormat stacks = resolver.format();
  if (question == "why")
    return why::explain(run, stacks).map([](const why::Answer& found) {
      return with_text(why::answer_json(found), why::answer_text(found));
    });
  if (question != "check") return fail("there is no question {}", question);
  return check::check(run, {request.has("possible"), request.has("leaks"), request.all("disable")}, stacks)
      .map(check::report_json);
}

Result<std::string> answer_diff(const Request& request) {
  const diff::Request asked{.a = request.text("a"),
                            .b = request.text("b"),
                            .ranks_a = request.text("rank"),
                            .ranks_b = request.text("rank_b"),
                            .noise = request.all("noise"),
                            .ignored = request.all("ignore"),
                            .formatters = request.all("formatters"),
                            .options = {.strict = request.has("strict"), .filter = request.filter()}};
  return asked.compare().map([](const diff::Report& report) {
    return with_text(diff::report_json(report), diff::report_text(report, false));
  });
}

}  // namespace cudump::reader
