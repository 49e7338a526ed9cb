// What a kernel's launches have been given, and what stands out in one more.
#pragma once

#include <map>

#include "analysis/calls/members.h"
#include "analysis/model/objects.h"

namespace cudump::check {

struct Clue {
  int weight;
  std::string text;
};

class KernelHistory {
 public:
  struct Launch {
    const Kernel& kernel;
    Value parameters;
    uint64_t blocks;
    const ObjectTracker& objects;
  };

  // `is_whole`: no allocation or launch is missing from the trace.
  std::vector<Clue> clues_in(const Launch& launch, bool is_whole) const;
  void add(const Launch& launch);
  uint64_t launches() const { return launches_; }

 private:
  struct Seen {
    int64_t least = INT64_MAX, most = INT64_MIN;
    bool always_pointed = true;  // into live memory

    bool is_empty() const { return least > most; }
    void add(int64_t number, bool points);
  };

  Seen seen_of(const ParameterMember& member) const;
  std::optional<Clue> pointer_clue(const ParameterMember& member, const Value& value,
                                   const ObjectTracker& objects) const;
  std::optional<Clue> number_clue(std::string_view what, int64_t number, const Seen& seen) const;
  std::string in_earlier() const;

  uint64_t launches_ = 0;
  Seen blocks_;
  std::map<std::pair<size_t, std::string>, Seen> members_;  // by parameter and path
};

}  // namespace cudump::check
