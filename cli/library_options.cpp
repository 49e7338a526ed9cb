#include "cli/library_options.h"

#include <algorithm>
#include <cstdlib>

#include "formatters/render/call_text.h"
#include "trace/capture.h"
#include "trace/environment.h"
#include "trace/optional_apis.h"
#include "trace/recording_options.h"
#include "trace/stack.h"

namespace cudump {
namespace {

// The library parses the text again for itself.
template <auto parse>
Result<> check_with(const std::string& text) {
  return parse(text).map([](const auto&) {});
}

// --api is the first option, so its variable is checked and set by now.
Schema traced_schema() { return schema_with(parse_apis(environment_text("CUDUMP_API")).value()); }

Result<> check_injections(const std::string& text) {
  return Injection::parse(text, traced_schema()).map([](const auto&) {});
}

// The driver may have functions that the headers lack, so a glob that matches nothing is no error.
Result<> check_globs(const std::string& text) {
  const Schema schema = traced_schema();
  const FunctionGlobs given = FunctionGlobs::parse(text).value();
  for (const std::string& glob : given.globs) {
    const auto matches = [&](const Function& function) {
      return FunctionGlobs{{glob}}.matches(function.name, function.family);
    };
    if (!glob.starts_with('{') && std::none_of(schema.functions.begin(), schema.functions.end(), matches))
      print_notice(fmt::format("warning: {} matches no declared function", glob));
  }
  return {};
}

Result<> check_stacks(const std::string& text) {
  const auto given = FunctionGlobs::parse(text);
  if (!given) return tl::unexpected(given.error());
  std::string globs;
  for (const std::string& glob : given->globs)
    if (glob != stacks_of_failures) (globs += glob) += ',';
  return globs.empty() ? Result<>() : check_globs(globs);
}

struct LibraryOption {
  const char* names;
  const char* variable;
  const char* help;
  const char* value_name = nullptr;  // A flag has none.
  Result<> (*check)(const std::string& value) = nullptr;
  char separator = 0;  // Repeats add up, with this between. With none, the last one counts.
};

constexpr std::array library_options = {
    LibraryOption{"--api", "CUDUMP_API", "Also trace these APIs, such as runtime,cublas, or all", "LIST",
                  check_with<parse_apis>, ','},
    LibraryOption{"--no-export-tables", "CUDUMP_NO_EXPORT_TABLES", "Leave the driver's export tables untraced"},
    LibraryOption{"--no-modules", "CUDUMP_NO_MODULES", "Do not save module images"},
    LibraryOption{"--nvtx", "CUDUMP_NVTX", "Record NVTX ranges, with the calls nested in them"},
    LibraryOption{"--columns", "CUDUMP_COLUMNS", "Start live lines with any of process,thread,time,rank,host", "LIST",
                  check_with<Columns::parse>, ','},
    LibraryOption{"--only", "CUDUMP_ONLY", "Record only the functions that match", "GLOB", check_globs, ','},
    LibraryOption{"--skip", "CUDUMP_SKIP", "Leave out the functions that match", "GLOB", check_globs, ','},
    LibraryOption{"--profile-range", "CUDUMP_PROFILE_RANGE", "Record only from cuProfilerStart to cuProfilerStop"},
    LibraryOption{"--stacks", "CUDUMP_STACKS", "Record the stacks of calls that match, or of those that fail",
                  "GLOB|failed", check_stacks, ','},
    LibraryOption{"--gpu-times", "CUDUMP_GPU_TIMES", "Time each kernel, copy and memset on the GPU, with CUPTI"},
    LibraryOption{"--checksums", "CUDUMP_CHECKSUMS", "Hash the data of each copy and launch, for cudump diff; slow"},
    LibraryOption{"--capture", "CUDUMP_CAPTURE", "Save the launches that match, or the Nth, for cudump replay",
                  "KERNEL[#N]", check_with<LaunchChoice::parse>, LaunchChoice::separator},
    LibraryOption{"--capture-limit", "CUDUMP_CAPTURE_LIMIT", "The most memory to read for a launch, and to store; 2G",
                  "SIZE", check_with<parse_size>},
    LibraryOption{"--capture-wait", "CUDUMP_CAPTURE_WAIT", "The longest wait for the GPU; 20", "SECONDS",
                  check_with<parse_seconds>},
    LibraryOption{"--max-size", "CUDUMP_MAX_SIZE", "Stop recording when the trace has this size, such as 2G", "SIZE",
                  check_with<parse_size>},
    LibraryOption{"--last", "CUDUMP_LAST", "Keep only about this much of each process's newest calls", "SIZE",
                  check_with<parse_size>},
    LibraryOption{"--inject", "CUDUMP_INJECT", "Make calls fail: GLOB:error=NAME[:when=N|N+|N..M]", "RULE",
                  check_injections, ','},
    LibraryOption{"--compute-capability", "CUDUMP_COMPUTE_CAPABILITY", "Tell the program that each GPU has this one",
                  "X.Y", check_with<ComputeCapability::parse>},
};

}  // namespace

void export_text(const char* variable, const std::string& value) {
  if (value.empty())
    unsetenv(variable);
  else
    setenv(variable, value.c_str(), 1);
}

LibraryOptions::LibraryOptions() : given_(library_options.size()) {}

void LibraryOptions::add_to(std::vector<Option>& options) {
  for (size_t index = 0; index < library_options.size(); ++index) {
    const LibraryOption& option = library_options[index];
    if (option.value_name)
      options.push_back({option.names, &given_[index].texts, fmt::format("{} [{}]", option.help, option.variable),
                         option.value_name});
    else
      options.push_back({option.names, &given_[index].flag, option.help, "", option.variable});
  }
}

void LibraryOptions::clear_variables() {
  for (const LibraryOption& option : library_options) unsetenv(option.variable);
}

Result<> LibraryOptions::export_all() const {
  for (size_t index = 0; index < library_options.size(); ++index) {
    const LibraryOption& option = library_options[index];
    const Given& given = given_[index];
    std::string value = given.flag                                 ? "1"
                        : option.value_name && given.texts.empty() ? environment_text(option.variable)
                                                                   : "";
    for (const std::string& text : given.texts)
      value = option.separator != 0 && !value.empty() ? fmt::format("{}{}{}", value, option.separator, text) : text;
    if (option.check && !value.empty())
      if (auto checked = option.check(value); !checked) return fail("{}: {}", option.names, checked.error());
    export_text(option.variable, value);
  }
  if (!environment_text("CUDUMP_CAPTURE").empty() && environment_flag("CUDUMP_NO_MODULES"))
    return fail("--capture needs the modules that --no-modules leaves out");
  return {};
}

}  // namespace cudump
