// What the cases of order_faults start from.
#pragma once

#include <functional>
#include <vector>

#include "support/driver.h"

namespace cudump {

// Two non-blocking streams, an event, and memory that is written and at rest. All is released at the end.
class Scene {
 public:
  static constexpr size_t size = 4096;

  explicit Scene(bool is_bad);
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;
  ~Scene();

  CUstream new_stream(unsigned flags = CU_STREAM_NON_BLOCKING);
  CUevent new_event();
  CUdeviceptr new_memory();
  // Of 64 rows of 64 bytes.
  CUarray new_array();
  CUgraph new_graph();
  CUgraphExec instantiate(CUgraph graph);
  // Captures what `work` puts on `a`, and on streams that it forks.
  CUgraphExec capture(const std::function<void()>& work);
  // Makes another context on the same device current, until the next `enter`.
  CUcontext new_context();
  void enter(CUcontext context);

  void write(CUstream stream, size_t offset = 0, size_t bytes = size);
  // Copies `data` to memory that only this call uses.
  void read(CUstream stream, size_t offset = 0, size_t bytes = size);
  // Later work on `second` comes after the work so far on `first`.
  void order(CUstream first, CUstream second);
  // A kernel that writes 128 bytes.
  void fill(CUstream stream, CUdeviceptr address);
  // A kernel without parameters that takes 50 ms.
  void stall(CUstream stream);

  const bool bad, good = !bad;
  CUcontext primary = nullptr;
  CUstream a = nullptr, b = nullptr;
  CUevent event = nullptr;
  CUdeviceptr data = 0, other = 0;
  char* pinned = nullptr;  // for every context

 private:
  CUfunction kernel(const char* name);
  void at_end(std::function<CUresult()> release);

  CUcontext current_ = nullptr;
  CUmodule module_ = nullptr;
  std::vector<CUcontext> contexts_;
  std::vector<std::pair<CUcontext, std::function<CUresult()>>> releases_;
  std::vector<CUdeviceptr> sinks_;
};

struct Case {
  const char* name;
  const char* id;  // "-" if it has only a good form
  void (*run)(Scene&);
};

std::vector<Case> overlap_cases();
std::vector<Case> ordering_cases();
std::vector<Case> graph_cases();

}  // namespace cudump
