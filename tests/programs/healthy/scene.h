// What the patterns share.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "support/driver.h"

namespace cudump {

constexpr size_t size = 4096;

// The words behind the pattern's name, each with its value.
inline std::map<std::string_view, std::string_view> unused_words;

// Each word can be taken once, and all must be. So a misspelt one cannot pass for a healthy program.
inline bool take(std::string_view word) { return unused_words.erase(word) != 0; }

inline size_t take_number(std::string_view word, size_t otherwise) {
  const auto found = unused_words.extract(word);
  return found ? std::stoul(std::string(found.mapped())) : otherwise;
}

inline CUcontext enter_device(CUdevice device) {
  CUcontext context = nullptr;
  check(cuDevicePrimaryCtxRetain(&context, device));
  check(cuCtxSetCurrent(context));
  return context;
}

inline CUcontext current_context() {
  CUcontext context = nullptr;
  check(cuCtxGetCurrent(&context));
  return context;
}

inline CUdeviceptr new_memory(size_t bytes = size) {
  CUdeviceptr memory = 0;
  check(cuMemAlloc(&memory, bytes));
  return memory;
}

inline CUdeviceptr written_memory(size_t bytes = size) {
  const CUdeviceptr memory = new_memory(bytes);
  check(cuMemsetD8(memory, 0, bytes));
  check(cuCtxSynchronize());
  return memory;
}

inline CUstream new_stream(unsigned flags = CU_STREAM_NON_BLOCKING) {
  CUstream stream = nullptr;
  check(cuStreamCreate(&stream, flags));
  return stream;
}

inline CUgraph new_graph() {
  CUgraph graph = nullptr;
  check(cuGraphCreate(&graph, 0));
  return graph;
}

inline CUgraphExec instantiate(CUgraph graph, unsigned flags = 0) {
  CUgraphExec executable = nullptr;
  check(cuGraphInstantiateWithFlags(&executable, graph, flags));
  return executable;
}

inline CUmodule load_module() {
  CUmodule module = nullptr;
  check(cuModuleLoadData(&module, R"(.version 7.0
.target sm_75
.address_size 64
.visible .entry _Z6smoothiPf(.param .u32 count, .param .u64 data) { ret; }
.visible .entry _Z4gemm7Problem(.param .align 8 .b8 problem[24]) { ret; }
)"));
  return module;
}

inline CUfunction load_kernel(const char* name) {
  CUfunction kernel = nullptr;
  check(cuModuleGetFunction(&kernel, load_module(), name));
  return kernel;
}

inline void fill(CUdeviceptr memory, CUstream stream) { check(cuMemsetD8Async(memory, 1, size, stream)); }

inline void download(CUdeviceptr memory) {
  static char host[size];
  check(cuMemcpyDtoH(host, memory, size));
}

}  // namespace cudump
