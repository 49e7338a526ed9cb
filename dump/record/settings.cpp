#include "dump/record/settings.h"

#include <dlfcn.h>

#include "base/environment.h"
#include "base/text.h"
#include "trace/format/optional_apis.h"

namespace cudump {
namespace {

std::string simulator_beside_this_library() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&settings), &self) == 0) return {};
  std::error_code ignored;
  return std::filesystem::weakly_canonical(self.dli_fname, ignored).parent_path() / "cudump/sim/libcuda.so.1";
}

void read_option(const RecordingOption& option, Settings& settings) {
  const std::string text = environment_text(option.variable);
  const bool is_flag = !option.value_name;
  if (text.empty() || (is_flag && text == "0")) return;
  if (const Result<> set = option.set(settings, text); !set)
    settings.problems.push_back(fmt::format("{} is ignored: {}", option.variable, set.error()));
  else if (option.mark != RecordingOption::Mark::none)
    settings.marked.emplace_back(&option, is_flag ? "on" : text);
}

Settings* read_settings() {
  auto* read = new Settings;
  for (const RecordingOption& option : recording_options()) read_option(option, *read);
  std::error_code ignored;
  if (!environment_text("CUDUMP_DIR").empty())
    read->folder = std::filesystem::absolute(environment_text("CUDUMP_DIR"), ignored);
  if (read->folder.empty() && read->reads_data()) {
    read->problems.emplace_back("--capture, --checksums and --find-nan are ignored: no trace is being recorded");
    read->captures.clear();
    read->checksums = read->find_nan = false;
  }
  if (read->folder.empty() && read->replayable) {
    read->problems.emplace_back("--replayable is ignored: no trace is being recorded");
    read->replayable = false;
  }
  read->live = environment_flag("CUDUMP_LIVE") || read->folder.empty();
  read->nvtx |= !read->stacks.globs.empty();
  read->run = environment_text("CUDUMP_RUN");
  const std::string formatters = environment_text("CUDUMP_FORMATTERS");
  for (const std::string_view file : split(formatters, ':')) read->formatters.emplace_back(file);
  if (!environment_text("CUDUMP_CUPTI").empty())
    read->cupti = std::filesystem::absolute(environment_text("CUDUMP_CUPTI"), ignored);
  if (!environment_text("CUDUMP_DRIVER").empty())
    read->chosen_driver = std::filesystem::absolute(environment_text("CUDUMP_DRIVER"), ignored);
  // `cudump run` puts the driver on the search path, so that only programs that want it load it.
  if (!environment_flag("CUDUMP_DRIVER_ON_PATH"))
    read->driver_to_load =
        environment_flag("CUDUMP_SIM") ? simulator_beside_this_library() : environment_text("CUDUMP_DRIVER");
  return read;
}

}  // namespace

const Settings& settings() {
  // Never destroyed: calls come from destructors at exit.
  static const Settings* const read = read_settings();
  return *read;
}

}  // namespace cudump
