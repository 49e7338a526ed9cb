// What a trace holds of NVTX. dump/nvtx/nvtx.cpp turns the A, W, Ex and Domain forms of each call into these.
#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

extern "C" {
void nvtxRangePush(const char* message, const char* domain);
void nvtxRangePop(const char* domain);
uint64_t nvtxRangeStart(const char* message, const char* domain);
void nvtxRangeEnd(uint64_t id);
void nvtxMark(const char* message, const char* domain);
}
