// Chooses the calls of a trace that a command works on.
#pragma once

#include <unordered_map>

#include "trace/effects/effects.h"
#include "trace/read/run.h"

namespace cudump {

// As the user wrote them. A call must pass each that is given, and any one entry of a list.
struct FilterOptions {
  std::vector<std::string> only, skip, kernels, threads, processes;
  std::string range;
  bool failed = false;
  bool brief = false;        // only what the brief log has
  bool with_makers = false;  // and then also the calls that make objects

  bool operator==(const FilterOptions&) const = default;
};

// A failure, and not an ordinary answer such as "not ready".
bool is_error(const Call& call, EffectReader& effects);

// Nothing if the call launches none, and null if it is unknown.
std::optional<const Kernel*> launched_kernel(const Call& call, EffectReader& effects);

class CallFilter {
 public:
  static Result<CallFilter> parse(const FilterOptions& options);

  // Else an outline is enough for accepts().
  bool needs_values(const Call& call) const {
    return !options_.kernels.empty() || ((options_.failed || options_.brief) && call.failed());
  }
  bool accepts(const Call& call) { return !is_active_ || passes(call); }
  // Lets the source leave out calls that cannot pass. Once at the start, and then after a call that did not.
  void seek_start(CallSource& source) const { source.seek(first_); }
  void seek_next(CallSource& source) const {
    if (!threads_.empty()) source.seek_thread(threads_);
  }
  // Of the calls that pass, keeps the last ones alone. It reads the run to find them.
  void keep_last(uint64_t count, Run& run, bool may_grow);
  // Neither this call nor a later one can pass.
  bool is_past(const Call& call) const { return call.seq > last_; }
  // For what lies between the calls.
  uint64_t first_seq() const { return first_; }
  bool allows_process(const Process& process) const {
    return processes_.empty() || std::ranges::count(processes_, process.pid) != 0;
  }
  bool is_active() const { return is_active_; }

 private:
  Result<> parse_range(std::string_view range);
  bool passes(const Call& call);
  bool is_in_brief(const Call& call);
  bool accepts(const Function& function);
  bool accepts(const Kernel& kernel);
  bool names_wanted_kernel(const Value& value, const Process& process);

  FilterOptions options_;
  bool is_active_ = false;
  std::vector<uint64_t> threads_, processes_;
  uint64_t first_ = 0, last_ = UINT64_MAX;
  EffectReader effects_;
  std::unordered_map<const Function*, bool> functions_, interesting_;
  std::unordered_map<const Kernel*, bool> kernels_;
};

}  // namespace cudump
