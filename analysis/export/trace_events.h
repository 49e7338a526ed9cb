// The syntax of the Trace Event format.
#pragma once

#include <cstdint>
#include <string>

#include "base/json.h"

namespace cudump {

struct Track {
  uint64_t pid = 0, tid = 0;
};

class TraceEvents {
 public:
  // Times are given in nanoseconds since 1970, and written from `origin` on.
  TraceEvents(std::string& out, int64_t origin);
  void finish();

  // Starts an event. It ends where the next one starts, so the caller may add fields through json().
  TraceEvents& add(char phase, Track track, int64_t time, std::string_view name, std::string_view category);
  TraceEvents& duration(int64_t nanoseconds);
  // Each with an arrow of this id: "flow_out" for where it starts, "flow_in" for each end.
  TraceEvents& flow(std::string_view end, uint64_t pid, uint64_t id);
  JsonWriter& json() { return json_; }

  void name_process(uint64_t pid, std::string_view name);
  void name_thread(Track track, std::string_view name);

 private:
  void start(char phase, Track track, std::string_view name);
  void add_microseconds(std::string_view name, int64_t nanoseconds);

  std::string& out_;
  JsonWriter json_{out_};
  int64_t origin_;
  bool any_ = false;
};

}  // namespace cudump
