#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>

#include "base/json.h"
#include "trace/calls/kernel.h"
#include "trace/format/schema.h"

namespace cudump {

using FunctionId = uint16_t;
// Ids from here on are given out as the program runs, to functions that no header declares.
constexpr FunctionId first_raw_function = 0x8000;

// Lists the functions that the driver exports and the headers lack.
constexpr std::string_view undeclared_definition = "undeclared";

// Says that the process has recorded NVTX ranges.
constexpr std::string_view ranges_definition = "ranges";

class StoredLanes;

// What tells a process from the others of a trace, for a person.
struct ProcessName {
  uint32_t pid = 0;
  std::string host;
  std::optional<uint32_t> rank;

  // "1234", or in a job "1234 (rank 2 on gpu-a)".
  std::string label() const;
  // Members of a JSON object: the pid, and in a job the rank and host.
  void write_fields(JsonWriter& json) const;
};

// All that a trace says about a process apart from its calls. It is built from definition records.
class Process : public ProcessName {
 public:
  StoredLanes* lanes = nullptr;  // if it is being read from a trace
  std::filesystem::path folder;  // in that trace
  std::optional<bool> is_alive;  // if its files tell
  bool is_archived = false;      // so it cannot be running
  bool is_logged = false;        // all that is known of it is a text log
  std::shared_ptr<const Schema> schema;
  std::string schema_hash;
  uint32_t job_size = 0;
  std::string run;          // a token of the `cudump run` that started it
  std::string start_stamp;  // tells it from a later process with its pid
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;
  std::map<std::string, std::string> setup;  // driver, versions, options that shaped the recording
  std::vector<std::string> notices;
  std::vector<std::string> remarks;  // notices that are true of every trace
  std::unordered_map<uint64_t, Kernel> kernels;
  std::map<std::string, uint64_t> own_calls;  // that the tracer made of the driver, by function
  bool exited = false;

  // `definition` is a map, whose "define" says what it defines.
  void define(const Value& definition);

  // Those of a kind that only some commands read, encoded.
  std::span<const std::string> definitions(std::string_view what) const;
  const Function* function(FunctionId id) const;
  // The kernel that a value of kind kernel or parameters refers to, if it is known.
  const Kernel* kernel_of(const Value& value) const;
  // Nanoseconds since 1970.
  int64_t time_of(uint64_t ticks) const { return start_time_ + length_of(ticks - start_ticks_); }
  // In nanoseconds.
  int64_t length_of(uint64_t ticks) const {
    constexpr double longest = 1e18;  // keeps the times of a forged trace from overflowing
    const double length = static_cast<double>(static_cast<int64_t>(ticks)) * tick_length_;
    return static_cast<int64_t>(std::clamp(length, -longest, longest));
  }
  int64_t start_time() const { return start_time_; }
  bool is_running() const;

 private:
  void define_process(const Value& definition);
  void define_clock(const Value& definition);

  std::map<std::string, std::vector<std::string>, std::less<>> other_definitions_;
  std::unordered_map<FunctionId, Function> raw_functions_;
  uint64_t start_ticks_ = 0;
  int64_t start_time_ = 0;
  double tick_length_ = 1;
};

std::string this_host();
// Empty if there is no such process, or only its zombie.
std::string start_stamp_of(uint32_t pid);

}  // namespace cudump
