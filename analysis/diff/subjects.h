#pragma once

#include <map>
#include <mutex>

#include "analysis/diff/flattener.h"

namespace cudump::diff {

// Numbers the functions and kernels of both runs alike.
class Subjects {
 public:
  struct Subject {
    uint16_t function = 0;  // once they are in order
    bool is_chosen = true;  // by the filter
    Traits traits;
    std::string name, kernel;
  };

  // From any thread.
  uint32_t add(const Flattener& call, bool is_chosen);
  uint32_t add_chain();
  std::vector<Traits> traits() const;  // by subject
  // Once both runs are loaded. Which came to a subject first is chance, and must not settle a tie in an alignment.
  // Gives the new number of each.
  std::vector<uint32_t> put_in_order();
  const Subject& operator[](uint32_t id) const { return subjects_[id]; }

 private:
  uint32_t add(uint64_t hash, Subject subject);

  mutable std::mutex lock_;
  std::vector<Subject> subjects_;
  std::map<uint64_t, uint32_t> by_hash_;
};

}  // namespace cudump::diff
