// cudump diff: where two runs, or the ranks of a job, part.
#include "analysis/diff/diff.h"

#include <unistd.h>

#include "analysis/diff/describe/request.h"
#include "analysis/diff/report/render.h"
#include "base/environment.h"
#include "cli/command.h"
#include "cli/filter_options.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "trace/read/run.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

struct DiffSettings : diff::Request {
  std::string html, color = "auto";
  bool json = false, across_ranks = false;
};

std::vector<std::string> run_paths(const DiffSettings& settings) {
  std::vector<std::string> paths{settings.a, settings.b};
  paths.insert(paths.end(), settings.noise.begin(), settings.noise.end());
  return paths;
}

Result<> check(const DiffSettings& settings) {
  if (settings.across_ranks && !(settings.b + settings.ranks_b + settings.html).empty())
    return fail("--ranks compares the ranks of one trace, so it takes no B, --rank-b or --html");
  if (settings.across_ranks && !settings.noise.empty()) return fail("--ranks and --noise exclude each other");
  if (!settings.across_ranks && settings.b.empty() && (settings.ranks_a.empty() || settings.ranks_b.empty()))
    return fail("B is required, unless --ranks is given, or both --rank and --rank-b (see cudump diff --help)");
  if (settings.json && !settings.html.empty()) return fail("--json and --html exclude each other");
  if (settings.color != "auto" && settings.color != "always" && settings.color != "never")
    return fail("--color takes auto, always or never, not \"{}\"", settings.color);
  std::error_code missing;
  for (const auto& inputs : {run_paths(settings), settings.formatters})
    for (const std::string& input : inputs)
      if (fs::equivalent(input, settings.html, missing)) return fail("--html would overwrite the input {}", input);
  return {};
}

Result<diff::RanksReport> compare_ranks(const DiffSettings& settings) {
  const auto open = [&](const RankChoice& ranks) { return Run::open(settings.a, {ranks, settings.formatters}); };
  const auto choice = RankChoice::parse(settings.ranks_a);
  const auto job = choice.and_then(open);
  if (!job) return tl::unexpected(job.error());
  std::set<uint32_t> ranks, silent;
  uint32_t size = 0;
  for (const Process* process : (*job)->processes()) {
    if (process->rank) ranks.insert(*process->rank);
    size = std::max(size, process->job_size);
  }
  for (uint32_t rank = 0; rank < size; ++rank)
    if (choice->has(rank) && !ranks.contains(rank)) silent.insert(rank);
  if (ranks.empty()) return fail("{} is not the trace of a job: no process in it has a rank", settings.a);
  if (ranks.size() + silent.size() < 3)
    return fail("a majority needs three ranks, not {}: compare two with --rank and --rank-b", ranks_text(ranks));

  auto report = settings.options_for({job->get()}).and_then([&](const diff::Options& options) {
    return diff::compare_ranks(ranks, [&](uint32_t rank) { return open(RankChoice(rank)); }, options);
  });
  CUDUMP_TRY(report);
  report->name = settings.a;
  report->silent = silent;
  return report;
}

template <class Report>
Result<int> print(const DiffSettings& settings, const Report& report) {
  const bool color = settings.color == "always" || (settings.color == "auto" && wants_color(STDOUT_FILENO));
  return print_output(settings.json ? diff::report_json(report) : diff::report_text(report, color),
                      report.different() ? 1 : 0);
}

Result<int> run_diff(const DiffSettings& settings) {
  CUDUMP_TRY(check(settings));
  if (settings.across_ranks)
    return compare_ranks(settings).and_then([&](const auto& report) { return print(settings, report); });
  const auto report = settings.compare();
  if (!report) return tl::unexpected(report.error());
  if (settings.html.empty()) return print(settings, *report);
  CUDUMP_TRY(write_page(settings.html, diff::report_html(*report)));
  return print_output(diff::verdict(*report) + "\n", report->different() ? 1 : 0);
}

}  // namespace

Command diff_command() {
  const auto settings = std::make_shared<DiffSettings>();
  diff::Options& options = settings->options;
  return {.name = "diff",
          .summary = "Say where two runs part; exit 0 if the same, 1 if different, 2 on trouble",
          .example = "cudump diff good bad --noise good2",
          .options = with_name_filter_options(
              options.filter,
              {{"--noise", &settings->noise, "Another good run like A: what varies between them is left out", "A2"},
               {"--strict", &options.strict, "Count differences in opaque bytes and in placement"},
               {"--ignore", &settings->ignored, "Leave out FUNCTION (a glob) or FUNCTION:ARGUMENT[.field]", "KEY"},
               {"--no-lookups", &options.skip_lookups, "Leave out symbol look-ups"},
               {"--no-spellings", &options.skip_spellings, "Take _v2, _ptsz and _ptds for the plain name"},
               {"--ranks", &settings->across_ranks, "Name the ranks of job A that depart from the others"},
               {"--rank", &settings->ranks_a, "Only these ranks of a job, such as 0,4-7", "LIST"},
               {"--rank-b", &settings->ranks_b, "Other ranks for B, which may then be left out to mean A", "LIST"},
               {"--formatters", &settings->formatters, "Overrides: a TOML file or a plug-in", "FILE"},
               {"--json", &settings->json, "The report as one JSON object"},
               {"--html", &settings->html, "Write the report as a side-by-side page", "FILE"},
               {"--color", &settings->color, "auto, always or never", "WHEN"}}),
          .positionals = {{"A", &settings->a, "The good run: a trace or a text log"},
                          {"B", &settings->b, "The run to compare with it", false}},
          .run = [settings] { return run_diff(*settings); }};
}

}  // namespace cudump
