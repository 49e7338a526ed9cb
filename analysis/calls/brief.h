// The brief log: work, waits, allocations and failures, each in one short line.
#pragma once

#include "analysis/calls/symbolic.h"
#include "formatters/render/origin.h"

namespace cudump {

// Its calls are in the brief log whether or not they fail.
bool is_of_interest(const Function& function, const Schema& schema);
// It gives a new handle, and not one that the driver had already.
bool makes_object(const Function& function);

class BriefFormat {
 public:
  explicit BriefFormat(bool color) : color_(color) {}

  // Whole lines, of which the first has begun. It changes the call's values.
  void append(std::string& out, Call& call, ObjectTracker& objects, const Origin& origin);

 private:
  std::string launch_text(const Call& call, ObjectTracker& objects);
  std::string paint(std::string_view style, std::string_view text) const;

  bool color_;
  EffectReader effects_;
  SymbolicValues symbols_;
};

}  // namespace cudump
