#include "dump/record/control.h"

#include "dump/attach/hooks.h"
#include "dump/memcheck/memcheck.h"
#include "dump/record/lanes.h"
#include "dump/record/recording.h"
#include "dump/record/settings.h"
#include "dump/record/slow_path.h"
#include "dump/record/watcher.h"
#include "trace/calls/aftermath.h"

namespace cudump {

[[gnu::section(".data.hot")]] constinit std::atomic<bool> calls_are_controlled = false;
constinit std::atomic<bool> calls_are_memchecked = false;

namespace {

constinit std::atomic<bool> profiling = false;

bool passes_filters(const std::string& name, const std::string& family) {
  const Settings& chosen = settings();
  return (chosen.only.globs.empty() || chosen.only.matches(name, family)) && !chosen.skip.matches(name, family);
}

// One bit for each injection that the function matches.
uint64_t injections_into(const Wrapper& wrapper) {
  uint64_t mask = 0;
  const std::vector<Injection>& injections = settings().injections;
  for (size_t index = 0; wrapper.status_offset != no_status && index < injections.size(); ++index)
    if (injections[index].applies_to(wrapper.name, wrapper.family)) mask |= uint64_t{1} << index;
  return mask;
}

bool is_outside_range() { return settings().profile_range && !profiling.load(std::memory_order_relaxed); }

void update_bypass(const Wrapper& wrapper) {
  Route& route = routes[wrapper.id];
  route.bypass =
      is_outside_range() && !wrapper.before && !wrapper.after && route.injections == 0 && !calls_are_memchecked;
}

void set_profiling(bool on) noexcept {
  if (!settings().profile_range) return;
  with_lock([&] {
    profiling = on;
    for (const Wrapper* wrapper : wrappers()) update_bypass(*wrapper);
  });
}

// Programs ask for the two numbers in turn, some of them before every launch.
void note_capability(const int* major, const int* minor) {
  static constinit std::atomic<int> known_major = -1, known_minor = -1;
  const bool is_new = (major && known_major != *major) || (minor && known_minor != *minor);
  if (!is_new) return;
  if (major) known_major = *major;
  if (minor) known_minor = *minor;
  if (known_major < 0 || known_minor < 0) return;
  with_lock(
      [] { Recording::get().set_up(capability_key, fmt::format("{}.{}", known_major.load(), known_minor.load())); });
}

void alter(int* output, int value) {
  if (!output) return;
  *output = value;
  this_thread.alteration = "--compute-capability";
}

}  // namespace

bool needs_wrapper(const std::string& name, const Wrapper* declared) {
  calls_are_memchecked = memcheck::is_running();
  if (settings().omits_calls() || settings().alters_calls() || !watchers().empty() || calls_are_memchecked)
    calls_are_controlled = true;
  if (!declared) return passes_filters(name, name);
  return passes_filters(declared->name, declared->family) || declared->before || declared->after ||
         injections_into(*declared) != 0 || calls_are_memchecked;
}

void apply_controls(const Wrapper& wrapper) {
  Route& route = routes[wrapper.id];
  route.filtered_out = !passes_filters(wrapper.name, wrapper.family);
  route.is_overridden = wrapper.formatter->overridden != 0;
  route.injections = injections_into(wrapper);
  update_bypass(wrapper);
}

bool is_recorded(const Wrapper& wrapper) noexcept {
  return !is_outside_range() && (wrapper.id >= first_raw_function || !routes[wrapper.id].filtered_out);
}

// Formatting the arguments is what saves them.
void save_images_of_unrecorded(const Wrapper& wrapper, void* args) noexcept {
  if (settings().captures.empty() || !take_lane()) return;  // the first lane brings the catalogue
  guarded([&] {
    HeapRoom room;
    ValueWriter discarded(room, ValueWriter::Phase::before);
    wrapper.formatter->before(discarded, args);
  });
}

int injected_error(const Wrapper& wrapper) noexcept {
  if (wrapper.id >= first_raw_function) return 0;
  static constinit std::array<std::atomic<uint64_t>, Injection::most> counts{};
  const Route& route = routes[wrapper.id];
  int error = 0;
  for (uint64_t rest = route.injections; rest != 0; rest &= rest - 1) {
    const Injection& injection = settings().injections[std::countr_zero(rest)];
    const uint64_t count = ++counts[std::countr_zero(rest)];
    if (error == 0 && count >= injection.first && count <= injection.last) error = injection.error;
  }
  return error;
}

void hooks::start_profile() noexcept { set_profiling(true); }

void hooks::stop_profile() noexcept { set_profiling(false); }

void hooks::pose_as_capability(bool succeeded, int* major, int* minor) noexcept {
  const std::optional<ComputeCapability>& posed = settings().compute_capability;
  if (succeeded) note_capability(major, minor);
  if (!succeeded || !posed) return;
  alter(major, posed->major);
  alter(minor, posed->minor);
}

}  // namespace cudump
