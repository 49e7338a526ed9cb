// CUPTI's range profiler, for the simulator. It needs three passes, and its one counter is the number of those that
// were started. With NO_PERMISSION, it refuses.
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace {

const char* only_counter = "mock__passes";
int passes = 0;

}  // namespace

#define SUCCEEDS(function, Type) \
  CUptiResult function(CUpti_##Type##_Params* /*pParams*/) { return CUPTI_SUCCESS; }

extern "C" {

SUCCEEDS(cuptiProfilerInitialize, Profiler_Initialize)
SUCCEEDS(cuptiDeviceGetChipName, Device_GetChipName)
SUCCEEDS(cuptiProfilerHostGetConfigImage, Profiler_Host_GetConfigImage)
SUCCEEDS(cuptiRangeProfilerEnable, RangeProfiler_Enable)
SUCCEEDS(cuptiRangeProfilerDisable, RangeProfiler_Disable)
SUCCEEDS(cuptiRangeProfilerGetCounterDataSize, RangeProfiler_GetCounterDataSize)
SUCCEEDS(cuptiRangeProfilerCounterDataImageInitialize, RangeProfiler_CounterDataImage_Initialize)
SUCCEEDS(cuptiRangeProfilerDecodeData, RangeProfiler_DecodeData)

CUptiResult cuptiProfilerGetCounterAvailability(CUpti_Profiler_GetCounterAvailability_Params* /*pParams*/) {
  return std::getenv("NO_PERMISSION") ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES : CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params* pParams) {
  pParams->pHostObject = reinterpret_cast<CUpti_Profiler_Host_Object*>(&passes);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetBaseMetrics(CUpti_Profiler_Host_GetBaseMetrics_Params* pParams) {
  pParams->ppMetricNames = &only_counter;
  pParams->numMetrics = pParams->metricType == CUPTI_METRIC_TYPE_COUNTER ? 1 : 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetMetricProperties(CUpti_Profiler_Host_GetMetricProperties_Params* pParams) {
  pParams->pDescription = "passes that were started";
  return std::string_view(pParams->pMetricName) == only_counter ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_METRIC_NAME;
}

SUCCEEDS(cuptiProfilerHostConfigAddMetrics, Profiler_Host_ConfigAddMetrics)

CUptiResult cuptiProfilerHostGetConfigImageSize(CUpti_Profiler_Host_GetConfigImageSize_Params* pParams) {
  pParams->configImageSize = 1;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params* /*pParams*/) {
  passes = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params* /*pParams*/) {
  ++passes;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params* pParams) {
  pParams->isAllPassSubmitted = passes == 3;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params* pParams) {
  std::fill_n(pParams->pMetricValues, pParams->numMetrics, passes);
  return CUPTI_SUCCESS;
}
}
