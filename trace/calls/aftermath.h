// What a trace keeps to explain a failure: reasons, breadcrumbs, pauses, and how each process ended.
#pragma once

#include <filesystem>
#include <optional>

#include "trace/calls/call.h"

namespace cudump {

// Tags of a failed call, which hold text.
constexpr const char *reason_tag = "reason", *jit_log_tag = "jit_log";
// Keys of a process's set-up.
constexpr const char *forked_key = "forked after cuInit by", *capability_key = "compute capability";

constexpr const char* breadcrumb_tag = "crumb";
constexpr std::string_view breadcrumb_file_definition = "breadcrumb_file", breadcrumbs_definition = "breadcrumbs";

// The GPU writes `number` into the word `slot` of a shared page once a launch has ended.
struct Breadcrumb {
  static constexpr size_t slots = 16384;

  uint32_t slot = 0, number = 0;  // The number 0 stands for none.

  static Breadcrumb of(const Call& call) { return std::bit_cast<Breadcrumb>(call.exit_tags.find(breadcrumb_tag).bits); }
  explicit operator bool() const { return number != 0; }
  // Numbers wrap around.
  bool has_ended(std::string_view page) const;
};

// Where a process of this machine has its page. Empty if it has none, or the name is not one of cudump's.
std::filesystem::path breadcrumb_file_of(const Process& process);
std::filesystem::path breadcrumb_file_named(std::string_view name);
// The page as it was stored, or else as it is now. Nothing if neither can be had.
std::optional<std::string> breadcrumbs_of(const Process& process);

// What `cudump run` has seen of the end of a process.
constexpr std::string_view ending_definition = "ending";

struct ProcessEnding {
  int64_t time = 0;  // nanoseconds since 1970; 0 if unknown
  // Of the program that `run` started, which may be this process or one above it.
  int status = 0, signal = 0;
  bool is_program = false;

  static std::optional<ProcessEnding> of(const Process& process);
  void write(Encoder& out) const;
};

// From `cudump hold` to `cudump resume`.
constexpr std::string_view pause_definition = "pause";

struct Pause {
  int64_t from = 0, to = 0;  // nanoseconds since 1970; `to` is 0 while it lasts

  static std::vector<Pause> all_of(const Process& process);
  // How much of a stretch of time the process was held for.
  static int64_t share_of(const Process& process, int64_t start, int64_t end);
  void write(Encoder& out) const;
};

}  // namespace cudump
