// A run as typed tables: see docs/tables.md.
#pragma once

#include <set>

#include "analysis/calls/call_filter.h"
#include "analysis/calls/gpu_join.h"
#include "analysis/stacks/resolver.h"
#include "analysis/stats/copy_statistics.h"
#include "analysis/tables/batch.h"

namespace cudump::tables {

// Tells a process from all others, on any host. It is safe in a file name.
std::string key_of_process(const Process& process);

class Tables {
 public:
  // With no process, of the whole run.
  Tables(Run& run, CallFilter filter, const Process* alone);

  std::array<Batch*, 5> batches() { return {&calls_, &launches_, &copies_, &allocations_, &stacks_}; }
  // Puts the next rows in place of the last ones, in the batches that are wanted. False if these are the last.
  bool fill();

 private:
  // The cells of a call that its repeats share.
  struct Shared {
    Cell name, kernel, result, arguments, failed, python_stack, native_stack, gpu_ns;
    bool is_launch;
  };
  // The cells that each table but that of stacks starts with.
  using Start = std::array<Cell, 10>;

  // False at the end of the calls.
  bool add_some();
  void add(Call& call);
  Shared describe(Call& call);
  Start start_of(Batch& batch, const Call& call, const Shared& shared);
  void add_launch(const Call& call, const Shared& shared);
  void add_allocations(const Call& call, const Shared& shared);
  void add_stacks(const Call& call);
  Cell stream_of(const Call& call);

  Run& run_;
  CallFilter filter_;
  const Process* alone_;
  std::unique_ptr<CallSource> source_;
  Batch calls_, launches_, copies_, allocations_, stacks_;
  Memo<Shared> known_calls_;
  Memo<std::array<Cell, 2>> known_processes_, known_kernels_;
  Memo<Cell> kernels_of_calls_;
  uint64_t batch_number_ = 0;
  EffectReader effects_;
  GpuJoin gpu_{run_};
  CopyStatistics copy_sides_;
  Resolver resolver_;
  StackTable native_stacks_;
  PythonStackTable python_stacks_;
  std::set<const void*> listed_stacks_;
  std::unordered_map<const PythonStack*, SourcePlace> lines_;
};

}  // namespace cudump::tables
