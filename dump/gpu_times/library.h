// Finding CUPTI, and loading it without changing which copy the program gets.
#pragma once

#include <cupti_activity.h>
#include <cupti_version.h>

#include <cstdint>
#include <string>

#include "base/result.h"

// clang-format off
#define CUDUMP_CUPTI_FUNCTIONS(X) \
  X(cuptiGetResultString) X(cuptiGetTimestamp) X(cuptiSubscribe) X(cuptiUnsubscribe) X(cuptiEnableDomain) \
  X(cuptiActivityRegisterCallbacks) X(cuptiActivityEnable) X(cuptiActivityDisable) X(cuptiActivityFlushAll) \
  X(cuptiActivityGetNextRecord) X(cuptiActivityGetNumDroppedRecords)
// clang-format on

namespace cudump::gpu_times {

struct Cupti {
  std::string path;
#define CUDUMP_MEMBER(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  CUDUMP_CUPTI_FUNCTIONS(CUDUMP_MEMBER)
#undef CUDUMP_MEMBER

  // Only of the major version whose records this build knows. Not under the state lock.
  static Result<Cupti> load();
};

// The copies of CUPTI in the process, ours or the program's, of any version.
bool is_cupti_code(uintptr_t address) noexcept;

}  // namespace cudump::gpu_times
