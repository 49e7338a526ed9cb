#include "dump/options/options.h"

namespace cudump {
namespace {

using Mark = RecordingOption::Mark;
using All = RecordingOptions;

template <auto member>
Result<> flag(All& options, std::string_view /*text*/) {
  options.*member = true;
  return {};
}

template <auto member, auto parse>
Result<> parsed(All& options, std::string_view text) {
  return parse(text).map([&](auto value) { options.*member = std::move(value); });
}

Result<> times(All& options, std::string_view text) {
  options.times_all = text == "all";
  return options.times_all || text == "sampled" ? Result<>() : fail("it takes all or sampled, not \"{}\"", text);
}

Result<> injections(All& options, std::string_view text) {
  return Injection::parse(text, schema_with(options.apis)).map([&](auto all) { options.injections = std::move(all); });
}

constexpr RecordingOption all_options[] = {
    {"--api", "CUDUMP_API", "Also trace these APIs, such as runtime,cublas, or all", Mark::shapes,
     parsed<&All::apis, parse_apis>, "LIST", ','},
    {"--no-export-tables", "CUDUMP_NO_EXPORT_TABLES", "Leave the driver's export tables untraced", Mark::none,
     flag<&All::no_export_tables>},
    {"--no-modules", "CUDUMP_NO_MODULES", "Do not save module images", Mark::none, flag<&All::no_modules>},
    {"--no-python", "CUDUMP_NO_PYTHON", "Record Python lines only in the stacks that --stacks asks for", Mark::none,
     flag<&All::no_python>},
    {"--no-tensors", "CUDUMP_NO_TENSORS", "Do not record the births and deaths of tensors", Mark::none,
     flag<&All::no_tensors>},
    {"--breadcrumbs", "CUDUMP_BREADCRUMBS", "Have the GPU note each launch that ends, for cudump why", Mark::shapes,
     flag<&All::breadcrumbs>},
    {"--gpu-core", "CUDUMP_GPU_CORE", "On a GPU fault, dump where it was and abort, for cudump why", Mark::shapes,
     flag<&All::gpu_core>},
    {"--nvtx", "CUDUMP_NVTX", "Record NVTX ranges, with the calls nested in them", Mark::none, flag<&All::nvtx>},
    {"--columns", "CUDUMP_COLUMNS", "Start live lines with any of process,thread,time,rank,host", Mark::none,
     parsed<&All::columns, Columns::parse>, "LIST", ','},
    {"--only", "CUDUMP_ONLY", "Record only the functions that match", Mark::omits,
     parsed<&All::only, FunctionGlobs::parse>, "GLOB", ','},
    {"--skip", "CUDUMP_SKIP", "Leave out the functions that match", Mark::omits,
     parsed<&All::skip, FunctionGlobs::parse>, "GLOB", ','},
    {"--profile-range", "CUDUMP_PROFILE_RANGE", "Record only from cuProfilerStart to cuProfilerStop", Mark::omits,
     flag<&All::profile_range>},
    {"--stacks", "CUDUMP_STACKS", "Record the stacks of calls that match, or of those that fail", Mark::none,
     parsed<&All::stacks, FunctionGlobs::parse>, "GLOB|failed", ','},
    {"--times", "CUDUMP_TIMES",
     "With all, stamp every call; with sampled, the default, estimate repeated queries' times", Mark::none, times,
     "WHICH"},
    {"--system-clock", "CUDUMP_SYSTEM_CLOCK", "Take times from the system's clock, not the processor's counter",
     Mark::none, flag<&All::system_clock>},
    {"--gpu-times", "CUDUMP_GPU_TIMES", "Time each kernel, copy and memset on the GPU, with CUPTI", Mark::none,
     flag<&All::gpu_times>},
    {"--checksums", "CUDUMP_CHECKSUMS", "Hash the data of each copy and launch, for cudump diff", Mark::shapes,
     flag<&All::checksums>},
    {"--find-nan", "CUDUMP_FIND_NAN", "Look for NaNs and infinities after each launch, for cudump why", Mark::shapes,
     flag<&All::find_nan>},
    {"--capture", "CUDUMP_CAPTURE", "Save the launches that match, or the Nth, for cudump replay", Mark::shapes,
     parsed<&All::captures, LaunchChoice::parse>, "KERNEL[#N]", LaunchChoice::separator},
    {"--replayable", "CUDUMP_REPLAYABLE",
     "Save the data that the host gives the GPU, for cudump replay --all and reduce", Mark::shapes,
     flag<&All::replayable>},
    {"--capture-limit", "CUDUMP_CAPTURE_LIMIT", "The most memory to read for a launch, and to store; 2G", Mark::shapes,
     parsed<&All::data_limit, parse_size>, "SIZE"},
    {"--capture-wait", "CUDUMP_CAPTURE_WAIT", "The longest wait for the GPU; 20", Mark::shapes,
     parsed<&All::wait_seconds, parse_seconds>, "SECONDS"},
    {"--max-size", "CUDUMP_MAX_SIZE", "Stop recording when the trace has this size, such as 2G", Mark::shapes,
     parsed<&All::max_size, parse_size>, "SIZE"},
    {"--last", "CUDUMP_LAST", "Keep only about this much of each process's newest calls", Mark::shapes,
     parsed<&All::last, parse_size>, "SIZE"},
    {"--inject", "CUDUMP_INJECT", "Make calls fail: GLOB:error=NAME[:when=N|N+|N..M]", Mark::alters, injections, "RULE",
     ','},
    {"--compute-capability", "CUDUMP_COMPUTE_CAPABILITY", "Tell the program that each GPU has this one", Mark::alters,
     parsed<&All::compute_capability, ComputeCapability::parse>, "X.Y"},
};

}  // namespace

std::span<const RecordingOption> recording_options() { return all_options; }

std::vector<std::string_view> omitting_options(const Process& process) {
  std::vector<std::string_view> names;
  for (const RecordingOption& option : all_options)
    if (option.mark == Mark::omits && process.setup.contains(option.name)) names.emplace_back(option.name);
  return names;
}

}  // namespace cudump
