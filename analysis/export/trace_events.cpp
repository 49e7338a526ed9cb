#include "analysis/export/trace_events.h"

#include <fmt/format.h>

#include "trace/text.h"

namespace cudump {

TraceEvents::TraceEvents(std::string& out, int64_t origin) : out_(out), origin_(origin) {
  out_ += fmt::format("{{\"displayTimeUnit\":\"ns\",\"otherData\":{{\"origin_ns\":\"{}\"}},\"traceEvents\":[", origin);
}

void TraceEvents::finish() { out_ += any_ ? "}\n]}\n" : "]}\n"; }

void TraceEvents::start(char phase, Track track, std::string_view name) {
  fmt::format_to(std::back_inserter(out_), R"({}{{"ph":"{}","pid":{},"tid":{},"name":)", any_ ? "},\n" : "\n", phase,
                 track.pid, track.tid);
  append_json_string(out_, name);
  any_ = true;
}

void TraceEvents::append_microseconds(int64_t nanoseconds) {
  nanoseconds = std::max<int64_t>(nanoseconds, 0);
  fmt::format_to(std::back_inserter(out_), "{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

TraceEvents& TraceEvents::add(char phase, Track track, int64_t time, std::string_view name, std::string_view category) {
  start(phase, track, name);
  append_json_string(out_ += R"(,"cat":)", category);
  out_ += R"(,"ts":)";
  append_microseconds(static_cast<int64_t>(static_cast<uint64_t>(time) - static_cast<uint64_t>(origin_)));
  return *this;
}

TraceEvents& TraceEvents::duration(int64_t nanoseconds) {
  out_ += R"(,"dur":)";
  append_microseconds(nanoseconds);
  return *this;
}

TraceEvents& TraceEvents::flow(std::string_view end, uint64_t pid, uint64_t id) {
  fmt::format_to(std::back_inserter(out_), R"(,"bind_id":"{:#x}","{}":true)", pid << 40 ^ id, end);
  return *this;
}

void TraceEvents::name_process(uint64_t pid, std::string_view name) {
  start('M', {pid, pid}, "process_name");
  append_json_string(out_ += R"(,"args":{"name":)", name);
  out_ += '}';
}

void TraceEvents::name_thread(Track track, std::string_view name) {
  start('M', track, "thread_name");
  append_json_string(out_ += R"(,"args":{"name":)", name);
  out_ += '}';
}

}  // namespace cudump
