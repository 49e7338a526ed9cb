// The parts of each main.cpp that are always the same.
#pragma once

#include <string_view>

namespace cudump::replay {

constexpr std::string_view source_helpers = R"source(// Build: g++ main.cpp -lcuda
// It exits with 1 at the first failure. Its files are looked for beside the program, and then beside this source.
#define __CUDA_API_VERSION_INTERNAL  // declares each version of a function under its own name
#if __has_include(<cuda.h>)
#include <cuda.h>
#else
#include "/usr/local/cuda/include/cuda.h"
#endif

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>

inline const char* program = "";

#define CHECK(call) check(call, #call)
inline void check(CUresult result, const char* call) {
  if (result == CUDA_SUCCESS) return;
  const char* name = "an unknown error";
  cuGetErrorName(result, &name);
  std::printf("%.*s: %s\n", (int)std::strcspn(call, "("), call, name);
  std::exit(1);
}

inline const char* path_of(const char* name) {
  for (const std::string neighbour : {program, __FILE__}) {
    const std::string path = neighbour.substr(0, neighbour.rfind('/') + 1) + name;
    if (std::ifstream(path)) return strdup(path.c_str());
  }
  std::printf("cannot read %s\n", name);
  std::exit(2);
}

inline const std::string& contents_of(const char* name) {
  std::ostringstream bytes;
  bytes << std::ifstream(path_of(name), std::ios::binary).rdbuf();
  return *new std::string(bytes.str());
}

inline CUdeviceptr host_memory(size_t size) { return (CUdeviceptr)std::memset(aligned_alloc(65536, size), 0, size); }
inline void put(CUdeviceptr to, const std::string& bytes) { bytes.copy((char*)to, bytes.size()); }
inline void put_pointer(unsigned char* to, CUdeviceptr pointer) { std::memcpy(to, &pointer, sizeof pointer); }
inline size_t do_nothing() { return 0; }

// The data has pointers into memory that lay at `recorded`, and now lies at `actual`.
inline void move_pointers(CUdeviceptr data, size_t size, CUdeviceptr recorded, size_t length, CUdeviceptr actual) {
  for (unsigned char* at = (unsigned char*)data; at + 8 <= (unsigned char*)data + size; at += 8) {
    CUdeviceptr word;
    std::memcpy(&word, at, sizeof word);
    if (word - recorded <= length) put_pointer(at, actual + (word - recorded));
  }
}

inline void expect(CUdeviceptr data, const std::string& right) {
  for (size_t at = 0; at < right.size(); ++at) {
    const unsigned char found = ((const unsigned char*)data)[at], wanted = right[at];
    if (found == wanted) continue;
    std::printf("wrong data: byte %zu is 0x%02x, and should be 0x%02x\n", at, found, wanted);
    std::exit(1);
  }
}

int main(int, char** words) {
  program = words[0];
)source";

constexpr std::string_view source_ending = R"source(  std::puts("no failure");
}
)source";

}  // namespace cudump::replay
