// A kernel's parameter with one of each kind of member, and the ways in which a run may differ.
#pragma once

#include <array>
#include <cstring>
#include <string>

#include "support/driver.h"

enum class Mode : unsigned char { fast, exact = 200 };
enum Sign { minus = -1, plus = 1 };

struct Empty {};

struct Output {
  char tag;
  float* out;
};

struct Shape {
  int rows;
  short tiles[2][2];  // NOLINT(modernize-avoid-c-arrays)
};

template <class Item>
struct View {
  const Item *data, *end;
  Shape shape;
};

struct Job : Empty, Output {
  static constexpr int version = 1;

  View<float> in;
  Shape steps[2];  // NOLINT(modernize-avoid-c-arrays)
  Mode mode;
  Sign sign;
  union {
    float* table;
    int index;
  } either;
  float* spare[2];  // NOLINT(modernize-avoid-c-arrays)
  unsigned low : 3;
  int wide : 9;
  bool on;
  double alpha;
};

inline float* allocate_floats() {
  CUdeviceptr address = 0;
  cudump::check(cuMemAlloc(&address, 1024));
  return reinterpret_cast<float*>(address);
}

inline void free_floats(const float* floats) { cudump::check(cuMemFree(reinterpret_cast<CUdeviceptr>(floats))); }

inline void fill(Job& job, const std::string& variant) {
  std::memset(static_cast<void*>(&job), variant == "garbage" ? 0x5a : 0, sizeof job);
  job.tag = 1;
  job.out = allocate_floats();
  job.in.data = allocate_floats();
  job.in.end = job.in.data + 256;
  job.in.shape = {64, {{1, 2}, {3, -4}}};
  job.steps[0] = {5, {}};
  job.steps[1] = {variant == "rows" ? 7 : 6, {}};
  job.mode = variant == "mode" ? Mode::fast : Mode::exact;
  job.sign = minus;
  job.either.table = nullptr;
  job.spare[0] = job.spare[1] = nullptr;
  job.low = 5;
  job.wide = -200;
  job.on = true;
  job.alpha = variant == "alpha" ? 0.25 : 0.5;
  if (variant == "freed") free_floats(job.in.data);
  if (variant == "stale") {
    job.either.table = job.spare[1] = allocate_floats();
    free_floats(job.either.table);
  }
  if (variant == "end") {
    // Two buffers side by side, of which the second is gone.
    alignas(4096) static std::array<float, 2048> floats;
    float* both = floats.data();
    for (float* half : {both, both + 1024}) cudump::check(cuMemHostRegister(half, 4096, CU_MEMHOSTREGISTER_DEVICEMAP));
    cudump::check(cuMemHostUnregister(both + 1024));
    job.in.data = both;
    job.in.end = both + 1024;
  }
}
