// What a call asks for, as far as data is concerned.
#pragma once

#include "api/headers.h"
#include "dump/kernels/kernel_registry.h"
#include "dump/record/wrapper.h"
#include "trace/data/capture.h"
#include "trace/effects/range.h"

namespace cudump::data {

struct Launch {
  const void* handle = nullptr;
  Capture::Configuration configuration;
  Kernel kernel;
  std::shared_ptr<const Image> image;
  bool has_parameters = false;
};

struct Request {
  struct Copy {
    Range from, to;
  };
  struct Extent {
    uint64_t address, size;
    bool starts_unwritten;  // and only calls and kernels write it
    bool is_mapping = false;
  };

  CUstream stream = nullptr;
  bool queues = false, launches_graph = false;
  std::vector<Launch> launches;
  std::vector<Copy> copies;
  std::vector<Range> writes;
  std::vector<Extent> allocated, freed;  // in device memory

  bool runs_kernels() const { return !launches.empty() || launches_graph; }

  static Request before(const Wrapper& wrapper, void* args);
  // With its outputs.
  static Request after_success(const Wrapper& wrapper, void* args);
};

}  // namespace cudump::data
