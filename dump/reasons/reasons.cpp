// Why the driver refused a call: its own log, the JIT's log, and a fork after cuInit.
#include "dump/reasons/reasons.h"

#include <unistd.h>

#include <map>
#include <set>

#include "dump/attach/attach.h"
#include "dump/attach/hooks.h"
#include "dump/record/lanes.h"
#include "dump/record/own_calls.h"
#include "dump/record/recording.h"
#include "dump/record/slow_path.h"
#include "formatters/by_hand.h"
#include "formatters/checked_read.h"
#include "trace/calls/aftermath.h"

namespace cudump {
namespace {

constexpr size_t longest_driver_reason = 4096, longest_jit_log = 16384;

// The driver calls it on the thread of the call that it is refusing.
void hear_driver(void* /*data*/, int level, char* text, size_t length) noexcept {
  constexpr int error_level = 0;
  Lane* const lane = this_thread.lane;
  const bool is_in_recorded_call = lane && lane->depth != 0 && !lane->writing && !this_thread.in_own_call;
  if (!is_in_recorded_call || level != error_level || !text) return;
  const std::string_view line(text, strnlen(text, std::min(length, longest_driver_reason)));
  // That one only repeats the result.
  if (line.starts_with("Returning ") || lane->late.reason.size() >= longest_driver_reason) return;
  guarded([&] { lane->late.reason.append(line).append("\n"); });
  lane->has_late = true;
}

void keep_jit_log(JitLog log) {
  Lane* const lane = this_thread.lane;
  if (!lane || lane->depth == 0 || !log.text) return;
  guarded(
      [&] { lane->late.jit_log = {log.text, readable_string_length(log.text, std::min(log.size, longest_jit_log))}; });
  lane->has_late = true;
}

// Under the state lock.
std::map<CUlinkState, JitLog>& logs_of_links() {
  static auto& logs = *new std::map<CUlinkState, JitLog>;
  return logs;
}

// Likewise. Each is known by its function for listeners.
std::set<void*>& drivers_heard() {
  static auto& drivers = *new std::set<void*>;
  return drivers;
}

constinit std::atomic<pid_t> initialised_in = 0;

}  // namespace

void describe_fork(Recording& recording) {
  const pid_t parent = initialised_in;
  if (parent != 0 && parent != getpid()) recording.set_up(forked_key, std::to_string(parent));
}

void hooks::listen_to_log() noexcept {
  constexpr const char* name = "cuLogsRegisterCallback";
  using Register = CUresult(decltype(&hear_driver), void* data, void** handle);
  bool is_new_driver = false;
  with_lock([&] {
    void* const function = real_function(name);
    is_new_driver = function && drivers_heard().insert(function).second;
  });
  void* handle = nullptr;
  if (is_new_driver) guarded([&] { OwnCalls().ask<Register>(name, hear_driver, nullptr, &handle); });
}

void hooks::note_initialised(bool succeeded) noexcept {
  if (succeeded) initialised_in = getpid();
}

void hooks::jit_ended(bool succeeded, unsigned count, const CUjit_option* options, void* const* values) noexcept {
  if (!succeeded) keep_jit_log(error_log_in(count, options, values));
}

void hooks::link_created(bool succeeded, const CUlinkState* link, unsigned count, const CUjit_option* options,
                         void* const* values) noexcept {
  if (succeeded) with_lock([&] { logs_of_links()[*link] = error_log_in(count, options, values); });
}

void hooks::link_step_ended(bool succeeded, CUlinkState link) noexcept {
  if (succeeded) return;
  JitLog log;
  with_lock([&] {
    if (const auto known = logs_of_links().find(link); known != logs_of_links().end()) log = known->second;
  });
  keep_jit_log(log);
}

void hooks::link_destroyed(CUlinkState link) noexcept {
  with_lock([&] { logs_of_links().erase(link); });
}

}  // namespace cudump
