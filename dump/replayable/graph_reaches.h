#pragma once

#include <unordered_map>

#include "dump/replayable/reach.h"

namespace cudump::replayable {

// What each graph and each executable graph reaches on the host. An update adds to that, and takes nothing away.
class GraphReaches {
 public:
  // The handles that one call names, as its effects say.
  struct Change {
    uint64_t graph = 0, node = 0, executable = 0;
    uint64_t created = 0, destroyed = 0;
    std::vector<uint64_t> sources;  // that it copies or embeds
    bool ends_capture = false;

    void take(const ResolvedEffect& effect);
  };

  // `node` is what the call's own work reaches, if that goes into a graph.
  void apply(const Change& change, Reach node, bool is_captured);
  Reach of(uint64_t executable) const;

 private:
  std::unordered_map<uint64_t, Reach> reaches_;
  std::unordered_map<uint64_t, uint64_t> graphs_;  // by node
  Reach captured_;                                 // since a capture last ended
};

}  // namespace cudump::replayable
