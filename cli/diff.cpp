#include "analysis/diff/diff.h"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>

#include "analysis/diff/ignored.h"
#include "analysis/diff/report_html.h"
#include "analysis/diff/report_json.h"
#include "analysis/diff/report_text.h"
#include "analysis/diff/report_words.h"
#include "analysis/text_log/open_runs.h"
#include "cli/arguments.h"
#include "cli/command.h"
#include "cli/output.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

struct Settings {
  std::string a, b, html, color = "auto";
  std::vector<std::string> noise, ignored, formatters;
  bool json = false;
  diff::Options options;
};

bool is_terminal(int descriptor) { return isatty(descriptor) == 1 && environment_text("TERM") != "dumb"; }

// One line of a terminal, which appears after a second and is gone at the end.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (shown_) write_all(STDERR_FILENO, "\r\x1b[K");
  }

  void show(std::string_view stage, uint64_t calls) {
    if (std::chrono::steady_clock::now() - start_ < std::chrono::seconds(1)) return;
    write_all(STDERR_FILENO, fmt::format("\rcudump: {}, {} calls\x1b[K", stage, calls));
    shown_ = true;
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool shown_ = false;
};

std::vector<std::string> run_paths(const Settings& settings) {
  std::vector<std::string> paths{settings.a, settings.b};
  paths.insert(paths.end(), settings.noise.begin(), settings.noise.end());
  return paths;
}

Result<> check(const Settings& settings) {
  if (settings.json && !settings.html.empty()) return fail("--json and --html exclude each other");
  if (settings.color != "auto" && settings.color != "always" && settings.color != "never")
    return fail("--color takes auto, always or never, not \"{}\"", settings.color);
  std::error_code missing;
  for (const auto& inputs : {run_paths(settings), settings.formatters})
    for (const std::string& input : inputs)
      if (fs::equivalent(input, settings.html, missing)) return fail("--html would overwrite the input {}", input);
  return {};
}

Result<diff::Report> compare(const Settings& settings) {
  const auto opened = open_runs(run_paths(settings), settings.formatters);
  if (!opened) return tl::unexpected(opened.error());
  std::vector<RecordedRun*> runs;
  for (const auto& run : *opened) runs.push_back(run.get());

  diff::Options options = settings.options;
  for (const std::string& key : settings.ignored)
    if (auto added = diff::add_ignored(key, runs, options); !added) return fail("--ignore: {}", added.error());
  Progress progress;
  if (is_terminal(STDERR_FILENO))
    options.progress = [&](std::string_view stage, uint64_t calls) { progress.show(stage, calls); };
  auto report = diff::compare(*runs[0], *runs[1], std::span(runs).subspan(2), options);
  if (report) report->a.name = settings.a, report->b.name = settings.b;
  return report;
}

// A link, a pipe or a device is written through, never replaced.
Result<> write_page(const std::string& path, std::string_view page) {
  std::error_code missing;
  const fs::file_status status = fs::symlink_status(path, missing);
  if (!fs::exists(status) || fs::is_regular_file(status)) return write_file(path, page);
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file || !write_all(file.get(), page)) return fail("cannot write {}: {}", path, error_text(errno));
  return {};
}

Result<int> run_diff(const Settings& settings) {
  if (auto checked = check(settings); !checked) return tl::unexpected(checked.error());
  const auto report = compare(settings);
  if (!report) return tl::unexpected(report.error());

  Output output;
  if (settings.json) {
    output.text() = diff::report_json(*report);
  } else if (!settings.html.empty()) {
    if (auto written = write_page(settings.html, diff::report_html(*report)); !written)
      return tl::unexpected(written.error());
    output.text() = diff::verdict(*report) + "\n";
  } else {
    const bool suits = is_terminal(STDOUT_FILENO) && environment_text("NO_COLOR").empty();
    output.text() = diff::report_text(*report, settings.color == "always" || (settings.color == "auto" && suits));
  }
  return output.finish(report->different() ? 1 : 0);
}

}  // namespace

Command diff_command() {
  const auto settings = std::make_shared<Settings>();
  diff::Options& options = settings->options;
  return {
      .name = "diff",
      .summary = "Say where two runs part; exit 0 if the same, 1 if different, 2 on trouble",
      .example = "cudump diff good bad --noise good2",
      .options = {{"--noise", &settings->noise, "Another good run like A: what varies between them is left out", "A2"},
                  {"--strict", &options.strict, "Count differences in opaque bytes"},
                  {"--ignore", &settings->ignored, "Leave out FUNCTION (a glob) or FUNCTION:ARGUMENT[.field]", "KEY"},
                  {"--no-lookups", &options.skip_lookups, "Leave out symbol look-ups"},
                  {"--no-spellings", &options.skip_spellings, "Take _v2, _ptsz and _ptds for the plain name"},
                  {"--formatters", &settings->formatters, "Overrides: a TOML file or a plug-in", "FILE"},
                  {"--json", &settings->json, "The report as one JSON object"},
                  {"--html", &settings->html, "Write the report as a side-by-side page", "FILE"},
                  {"--color", &settings->color, "auto, always or never", "WHEN"}},
      .positionals = {{"A", &settings->a, "The good run: a trace or a text log"},
                      {"B", &settings->b, "The run to compare with it"}},
      .run = [settings] { return run_diff(*settings); }};
}

}  // namespace cudump
