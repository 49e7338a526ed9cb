// The launches that may have made the GPU fault, or may be holding it up.
#pragma once

#include "analysis/model/activity.h"

namespace cudump::check {

struct Suspect {
  const Kernel* kernel;
  uint64_t seq, run_by;  // They differ in a graph.
  // Once it has been weighed:
  uint64_t ordinal = 0;  // among the launches of its kernel, from 1; or 0 if some may be missing
  std::string stream = {}, shape = {};
  std::vector<std::string> evidence = {};  // the weightiest first
  int weight = 0;

  std::string_view symbol() const { return kernel ? std::string_view(kernel->name) : std::string_view(); }
  // Short and printable.
  std::string name() const;
};

struct Suspects {
  enum class Charge : uint8_t { fault, assertion, hang };
  struct Group {
    const Suspect* likeliest;
    size_t launches;
  };

  Suspects() = default;
  Suspects(Charge of, const model::Unended& unended);

  // One for each kernel, the likeliest first. Of equals, the earliest comes first: work behind a culprit never ran.
  std::vector<Group> ranked() const;

  Charge charge = Charge::fault;
  std::vector<Suspect> launches;  // in the order that they were asked for
  bool is_cut = false, by_breadcrumbs = false;
};

}  // namespace cudump::check
