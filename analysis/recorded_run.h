#pragma once

#include <memory>

#include "trace/call.h"

namespace cudump {

class CallSource {
 public:
  virtual ~CallSource() = default;
  // Nothing at the end. The call lives until the next one is asked for.
  virtual Call* next() = 0;
  // A later call, of a run that has been read to its end before.
  virtual Call* skip_to(uint64_t seq) {
    Call* call = next();
    while (call && call->seq < seq) call = next();
    return call;
  }
};

// The calls of one run, from a trace or from a text log. They can be read any number of times, by one thread at a time.
class RecordedRun {
 public:
  virtual ~RecordedRun() = default;
  virtual std::unique_ptr<CallSource> read() = 0;
  // Both are complete once the calls have been read.
  virtual std::vector<const Process*> processes() const = 0;
  virtual std::vector<std::string> notices() const = 0;
  // A text log has lost the types of its values, and says nothing of its set-up.
  virtual bool is_text() const = 0;
};

}  // namespace cudump
