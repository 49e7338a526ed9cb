#include "dump/settings.h"

#include <dlfcn.h>

#include "trace/environment.h"
#include "trace/optional_apis.h"
#include "trace/text.h"

namespace cudump {
namespace {

std::string simulator_beside_this_library() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&settings), &self) == 0) return {};
  std::error_code ignored;
  return std::filesystem::weakly_canonical(self.dli_fname, ignored).parent_path() / "cudump/sim/libcuda.so.1";
}

Result<std::vector<Injection>> parse_injections(std::string_view list) {
  return Injection::parse(list, schema_with(parse_apis(environment_text("CUDUMP_API")).value_or(ApiNames())));
}

Settings* read_settings() {
  auto* read = new Settings;
  const auto parse = [&](const char* variable, auto& setting, auto parser) {
    if (environment_text(variable).empty()) return;
    if (auto parsed = parser(environment_text(variable)))
      setting = std::move(*parsed);
    else
      read->problems.push_back(fmt::format("{} is ignored: {}", variable, parsed.error()));
  };
  const auto shape = [&](const char* option, const char* variable, auto& setting, auto parser) {
    const size_t problems = read->problems.size();
    parse(variable, setting, parser);
    if (!environment_text(variable).empty() && read->problems.size() == problems)
      read->shaping.emplace_back(option, environment_text(variable));
  };
  ApiNames apis;  // dump/apis.cpp reads it for itself, before the other settings are needed
  shape("--api", "CUDUMP_API", apis, parse_apis);
  shape("--only", "CUDUMP_ONLY", read->only, FunctionGlobs::parse);
  shape("--skip", "CUDUMP_SKIP", read->skip, FunctionGlobs::parse);
  shape("--max-size", "CUDUMP_MAX_SIZE", read->max_size, parse_size);
  shape("--last", "CUDUMP_LAST", read->last, parse_size);
  shape("--inject", "CUDUMP_INJECT", read->injections, parse_injections);
  shape("--compute-capability", "CUDUMP_COMPUTE_CAPABILITY", read->compute_capability, ComputeCapability::parse);
  read->profile_range = environment_flag("CUDUMP_PROFILE_RANGE");
  if (read->profile_range) read->shaping.emplace_back("--profile-range", "on");
  std::error_code ignored;
  if (!environment_text("CUDUMP_DIR").empty())
    read->folder = std::filesystem::absolute(environment_text("CUDUMP_DIR"), ignored);
  shape("--capture", "CUDUMP_CAPTURE", read->captures, LaunchChoice::parse);
  shape("--capture-limit", "CUDUMP_CAPTURE_LIMIT", read->data_limit, parse_size);
  shape("--capture-wait", "CUDUMP_CAPTURE_WAIT", read->wait_seconds, parse_seconds);
  read->checksums = environment_flag("CUDUMP_CHECKSUMS");
  if (read->checksums) read->shaping.emplace_back("--checksums", "on");
  if (read->folder.empty() && read->reads_data()) {
    read->problems.emplace_back("--capture and --checksums are ignored: no trace is being recorded");
    read->captures.clear();
    read->checksums = false;
  }
  read->live = environment_flag("CUDUMP_LIVE") || read->folder.empty();
  parse("CUDUMP_COLUMNS", read->columns, Columns::parse);
  read->nvtx = environment_flag("CUDUMP_NVTX") || !environment_text("CUDUMP_STACKS").empty();
  parse("CUDUMP_STACKS", read->stacks, FunctionGlobs::parse);
  read->run = environment_text("CUDUMP_RUN");
  read->modules = !environment_flag("CUDUMP_NO_MODULES");
  const std::string formatters = environment_text("CUDUMP_FORMATTERS");
  for (const std::string_view file : split(formatters, ':')) read->formatters.emplace_back(file);
  read->gpu_times = environment_flag("CUDUMP_GPU_TIMES");
  if (!environment_text("CUDUMP_CUPTI").empty())
    read->cupti = std::filesystem::absolute(environment_text("CUDUMP_CUPTI"), ignored);
  read->export_tables = !environment_flag("CUDUMP_NO_EXPORT_TABLES");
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
