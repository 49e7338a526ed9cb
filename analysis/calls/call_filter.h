// Chooses the calls of a trace that a command works on.
#pragma once

#include <unordered_map>

#include "trace/effects/effects.h"

namespace cudump {

// As the user wrote them. A call must pass each that is given, and any one entry of a list.
struct FilterOptions {
  std::vector<std::string> only, skip, kernels, threads, processes;
  std::string range;
  bool failed = false;

  bool operator==(const FilterOptions&) const = default;
};

// A failure, and not an ordinary answer such as "not ready".
bool is_error(const Call& call, EffectReader& effects);

// Nothing if the call launches none, and null if it is unknown.
std::optional<const Kernel*> launched_kernel(const Call& call, EffectReader& effects);

class CallFilter {
 public:
  static Result<CallFilter> parse(const FilterOptions& options);

  bool accepts(const Call& call);
  // Neither this call nor a later one can pass.
  bool is_past(const Call& call) const { return call.seq > last_; }
  bool is_active() const { return options_ != FilterOptions{}; }

 private:
  Result<> parse_range(std::string_view range);
  bool accepts(const Function& function);
  bool accepts(const Kernel& kernel);
  bool names_wanted_kernel(const Value& value, const Process& process);

  FilterOptions options_;
  std::vector<uint64_t> threads_, processes_;
  uint64_t first_ = 0, last_ = UINT64_MAX;
  EffectReader effects_;
  std::unordered_map<const Function*, bool> functions_;
  std::unordered_map<const Kernel*, bool> kernels_;
};

}  // namespace cudump
