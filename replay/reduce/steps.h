// The calls that lead up to one call, on one thread, with what each needs of the others.
#pragma once

#include <set>

#include "analysis/calls/kept_call.h"
#include "replay/memory/allocations.h"
#include "replay/whole/script.h"

namespace cudump::replay {

// Each script starts with it, so no step need.
constexpr std::string_view first_function = "cuInit";

struct Step {
  enum class Role : uint8_t {
    giver,       // of a handle or of memory, and kept only while another step needs that
    setting,     // of the driver or a context
    modifier,    // of its subjects
    mapping,     // a modifier without which memory is not there, so that its removal would be another fault
    work,        // that writes its subjects
    order,       // between streams
    graph_part,  // It builds or changes a graph.
  };

  KeptCall call;
  Role role = Role::giver;
  uint64_t context = 0;
  std::vector<size_t> needs = {}, subjects = {};  // earlier steps
  std::optional<size_t> freed_by = {};
  bool uses_graph = false;
  bool holds_pointers = false;  // in its data
};

struct Steps {
  std::vector<Step> all;
  size_t culprit = 0;
  // As they are at the culprit. The maker of each is a step.
  Allocations allocations;
  std::vector<uint64_t> culprit_pointers;
  std::unordered_map<uint64_t, HostData> host_data;

  // Up to the call with this number. Queries, failures and the ends of handles are left out.
  static Result<Steps> up_to(const Script& script, uint64_t seq);
  // Adds a copy of this piece to the device, and gives its step.
  size_t add_upload(const Piece& piece, std::string_view bytes);
};

// With the id of its HostData.
KeptCall with_host_data(const Call& call, uint64_t id);

}  // namespace cudump::replay
