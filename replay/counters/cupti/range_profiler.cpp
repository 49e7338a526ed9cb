#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <cupti_version.h>
#include <dlfcn.h>

#include <map>
#include <span>

#include "base/text.h"
#include "driver/cupti_folders.h"
#include "replay/counters/profiler.h"

// Declares a function's struct of parameters as `name`, and calls the function.
#define CUDUMP_CUPTI(function, Type, name, ...)                                                      \
  CUpti_##Type##_Params name{CUpti_##Type##_Params_STRUCT_SIZE, nullptr __VA_OPT__(, ) __VA_ARGS__}; \
  CUDUMP_TRY(call<decltype(function)>(#function, &(name)))

namespace cudump::replay {
namespace {

constexpr uint32_t cupti_major = CUPTI_API_VERSION / 10000;

constexpr std::array usual_counters{"gpu__time_duration.sum",
                                    "dram__bytes_read.sum",
                                    "dram__bytes_write.sum",
                                    "smsp__inst_executed.sum",
                                    "sm__warps_active.avg.pct_of_peak_sustained_active",
                                    "sm__throughput.avg.pct_of_peak_sustained_elapsed",
                                    "dram__throughput.avg.pct_of_peak_sustained_elapsed"};
// By CUpti_MetricType.
constexpr std::array usual_endings{".sum", ".ratio", ".avg.pct_of_peak_sustained_elapsed"};

Result<void*> open_cupti() {
  const std::string named = environment_text("CUDUMP_CUPTI"), soname = fmt::format("libcupti.so.{}", cupti_major);
  if (!named.empty()) {
    void* const library = dlopen(std::filesystem::absolute(named).c_str(), RTLD_LAZY);
    return library ? Result<void*>(library) : fail("cannot load CUPTI: {}", dlerror());
  }
  std::error_code ignored;
  std::vector<std::filesystem::path> folders =
      cupti_folders({std::filesystem::read_symlink("/proc/self/exe", ignored)}, cupti_major);
  folders.emplace_back();  // the loader's own search
  for (const std::filesystem::path& folder : folders)
    if (void* const library = dlopen((folder / soname).c_str(), RTLD_LAZY)) return library;
  return fail("counters need CUPTI, and {} was not found; CUDUMP_CUPTI may name it", soname);
}

class RangeProfiler final : public Profiler {
 public:
  RangeProfiler(void* library, std::vector<std::string> counters) : library_(library), counters_(std::move(counters)) {
    if (counters_.empty()) counters_.assign(usual_counters.begin(), usual_counters.end());
  }

  Result<std::string> list(const Driver& driver) override {
    CUDUMP_TRY(start(driver));
    std::map<std::string, std::string> lines;
    for (const auto type : {CUPTI_METRIC_TYPE_COUNTER, CUPTI_METRIC_TYPE_RATIO, CUPTI_METRIC_TYPE_THROUGHPUT}) {
      CUDUMP_CUPTI(cuptiProfilerHostGetBaseMetrics, Profiler_Host_GetBaseMetrics, all, host_, type);
      for (const char* name : std::span(all.ppMetricNames, all.numMetrics)) {
        CUDUMP_CUPTI(cuptiProfilerHostGetMetricProperties, Profiler_Host_GetMetricProperties, one, host_, name);
        lines[name] = one.pDescription ? one.pDescription : "";
      }
    }
    std::string text;
    for (const auto& [name, description] : lines)
      text += fmt::format("{:<58}  {}\n", printable(name), printable(description));
    return text;
  }

  Result<std::vector<Reading>> measure(const Driver& driver, const Step& prepare, const Step& launch) override {
    CUDUMP_TRY(start(driver));
    if (configuration_.empty()) CUDUMP_TRY(configure());
    CUcontext context = nullptr;
    CUDUMP_TRY(CUDUMP_CALL(driver, cuCtxGetCurrent, &context));
    CUDUMP_CUPTI(cuptiRangeProfilerEnable, RangeProfiler_Enable, enabled, context);
    auto readings = run_passes(enabled.pRangeProfilerObject, prepare, launch);
    CUDUMP_CUPTI(cuptiRangeProfilerDisable, RangeProfiler_Disable, disabled, enabled.pRangeProfilerObject);
    return readings;
  }

 private:
  template <class Function, class Parameters>
  Result<> call(const char* name, Parameters* parameters) const {
    auto* const function = reinterpret_cast<Function*>(dlsym(library_, name));
    if (!function) return fail("this CUPTI lacks {}, so it has no range profiler", name);
    const CUptiResult result = function(parameters);
    if (result == CUPTI_SUCCESS) return {};
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ||
        result == CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES)
      return fail(
          "this user has no permission to read the GPU's counters: that takes CAP_SYS_ADMIN, or a driver "
          "loaded with NVreg_RestrictProfilingToAdminUsers=0");
    const char* text = "an error";
    if (auto* const explain =
            reinterpret_cast<decltype(cuptiGetResultString)*>(dlsym(library_, "cuptiGetResultString")))
      explain(result, &text);
    return fail("CUPTI cannot read this GPU's counters: {} gives {}", name, text);
  }

  Result<> start(const Driver& driver) {
    if (host_) return {};
    CUcontext context = nullptr;
    CUdevice device = 0;
    CUDUMP_TRY(CUDUMP_CALL(driver, cuCtxGetCurrent, &context));
    CUDUMP_TRY(CUDUMP_CALL(driver, cuCtxGetDevice, &device));
    CUDUMP_CUPTI(cuptiProfilerInitialize, Profiler_Initialize, started);
    CUDUMP_CUPTI(cuptiDeviceGetChipName, Device_GetChipName, chip, static_cast<size_t>(device));
    CUDUMP_CUPTI(cuptiProfilerGetCounterAvailability, Profiler_GetCounterAvailability, sized, context);
    availability_.resize(sized.counterAvailabilityImageSize);
    CUDUMP_CUPTI(cuptiProfilerGetCounterAvailability, Profiler_GetCounterAvailability, filled, context,
                 availability_.size(), availability_.data());
    CUDUMP_CUPTI(cuptiProfilerHostInitialize, Profiler_Host_Initialize, host, CUPTI_PROFILER_TYPE_RANGE_PROFILER,
                 chip.pChipName, availability_.data());
    host_ = host.pHostObject;
    return {};
  }

  Result<> add_counter(std::string& name) {
    if (name.find('.') == std::string::npos) {
      CUDUMP_CUPTI(cuptiProfilerHostGetMetricProperties, Profiler_Host_GetMetricProperties, known, host_, name.c_str());
      name += usual_endings.at(known.metricType);
    }
    names_.push_back(name.c_str());
    CUDUMP_CUPTI(cuptiProfilerHostConfigAddMetrics, Profiler_Host_ConfigAddMetrics, added, host_, &names_.back(), 1);
    return {};
  }

  Result<> configure() {
    for (std::string& name : counters_)
      if (!add_counter(name)) return fail("this GPU has no counter {} (see --counters help)", name);
    CUDUMP_CUPTI(cuptiProfilerHostGetConfigImageSize, Profiler_Host_GetConfigImageSize, sized, host_);
    configuration_.resize(sized.configImageSize);
    CUDUMP_CUPTI(cuptiProfilerHostGetConfigImage, Profiler_Host_GetConfigImage, filled, host_, configuration_.size(),
                 configuration_.data());
    return {};
  }

  // Each kernel between a start and a stop is a range, so the time before the launch does not count.
  Result<std::vector<Reading>> run_passes(CUpti_RangeProfiler_Object* object, const Step& prepare, const Step& launch) {
    CUDUMP_CUPTI(cuptiRangeProfilerGetCounterDataSize, RangeProfiler_GetCounterDataSize, sized, object, names_.data(),
                 names_.size(), 1, 1);
    std::vector<uint8_t> counts(sized.counterDataSize);
    CUDUMP_CUPTI(cuptiRangeProfilerCounterDataImageInitialize, RangeProfiler_CounterDataImage_Initialize, emptied,
                 object, counts.size(), counts.data());
    CUDUMP_CUPTI(cuptiRangeProfilerSetConfig, RangeProfiler_SetConfig, set, object, configuration_.size(),
                 configuration_.data(), counts.size(), counts.data(), CUPTI_AutoRange, CUPTI_UserReplay, 1, 1, 1, 0, 1);
    for (bool is_complete = false; !is_complete;) {
      CUDUMP_TRY(prepare());
      CUDUMP_CUPTI(cuptiRangeProfilerStart, RangeProfiler_Start, started, object);
      const Result<> launched = launch();
      CUDUMP_CUPTI(cuptiRangeProfilerStop, RangeProfiler_Stop, stopped, object);
      CUDUMP_TRY(launched);
      is_complete = stopped.isAllPassSubmitted != 0;
    }
    CUDUMP_CUPTI(cuptiRangeProfilerDecodeData, RangeProfiler_DecodeData, decoded, object);
    std::vector<double> values(names_.size());
    CUDUMP_CUPTI(cuptiProfilerHostEvaluateToGpuValues, Profiler_Host_EvaluateToGpuValues, evaluated, host_,
                 counts.data(), counts.size(), 0, names_.data(), names_.size(), values.data());
    std::vector<Reading> readings;
    readings.reserve(values.size());
    for (size_t index = 0; index < values.size(); ++index) readings.push_back({counters_[index], values[index]});
    return readings;
  }

  void* library_;
  std::vector<std::string> counters_;
  std::vector<const char*> names_;  // of those
  CUpti_Profiler_Host_Object* host_ = nullptr;
  std::vector<uint8_t> availability_, configuration_;
};

}  // namespace

Result<std::unique_ptr<Profiler>> Profiler::load(const std::vector<std::string>& counters) {
  return open_cupti().map(
      [&](void* library) -> std::unique_ptr<Profiler> { return std::make_unique<RangeProfiler>(library, counters); });
}

}  // namespace cudump::replay
