#include "analysis/export/trace_events.h"

#include <fmt/format.h>

namespace cudump {

TraceEvents::TraceEvents(std::string& out, int64_t origin) : out_(out), origin_(origin) {
  json_.open('{');
  json_.fields("displayTimeUnit", "ns", "otherData", [&] { json_.object("origin_ns", std::to_string(origin)); });
  json_.key("traceEvents").open('[');
}

void TraceEvents::finish() { out_ += any_ ? "}\n]}\n" : "]}\n"; }

void TraceEvents::start(char phase, Track track, std::string_view name) {
  if (any_) json_.close('}');
  any_ = true;
  json_.open('{', true);
  json_.fields("ph", std::string_view(&phase, 1), "pid", track.pid, "tid", track.tid, "name", name);
}

void TraceEvents::add_microseconds(std::string_view name, int64_t nanoseconds) {
  nanoseconds = std::max<int64_t>(nanoseconds, 0);
  json_.key(name).raw(fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000));
}

TraceEvents& TraceEvents::add(char phase, Track track, int64_t time, std::string_view name, std::string_view category) {
  start(phase, track, name);
  json_.fields("cat", category);
  add_microseconds("ts", static_cast<int64_t>(static_cast<uint64_t>(time) - static_cast<uint64_t>(origin_)));
  return *this;
}

TraceEvents& TraceEvents::duration(int64_t nanoseconds) {
  add_microseconds("dur", nanoseconds);
  return *this;
}

TraceEvents& TraceEvents::flow(std::string_view end, uint64_t pid, uint64_t id) {
  json_.fields("bind_id", fmt::format("{:#x}", pid << 40 ^ id), end, true);
  return *this;
}

void TraceEvents::name_process(uint64_t pid, std::string_view name) {
  start('M', {pid, pid}, "process_name");
  json_.key("args").object("name", name);
}

void TraceEvents::name_thread(Track track, std::string_view name) {
  start('M', track, "thread_name");
  json_.key("args").object("name", name);
}

}  // namespace cudump
