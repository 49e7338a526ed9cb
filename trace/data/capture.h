// What `run --capture` and `run --checksums` add to a trace. See docs/trace-format.md.
#pragma once

#include <functional>

#include "trace/calls/process.h"

namespace cudump {

// Tags of calls. A hash is never 0.
constexpr const char* data_tag = "data";
constexpr const char* trimmed_data_tag = "data_trimmed";
constexpr const char* data_size_tag = "data_size";
constexpr const char* inputs_tag = "inputs";
constexpr const char* ordinal_tag = "ordinal";

constexpr uint64_t default_data_limit = uint64_t{2} << 30;
constexpr uint64_t default_wait_seconds = 20;
Result<uint64_t> parse_seconds(std::string_view text);

// GLOB[#N]: the Nth launch, from 1, of the kernels that match. With no N, each.
struct LaunchChoice {
  // Signatures have commas.
  static constexpr char separator = ';';

  std::string glob;
  uint64_t ordinal = 0;

  static Result<std::vector<LaunchChoice>> parse(std::string_view list);
  // The text that chooses just this launch.
  static std::string text_for(std::string_view symbol, uint64_t ordinal);
};

struct Capture {
  static constexpr size_t chunk_size = size_t{1} << 20;

  struct Buffer {
    uint64_t address = 0, size = 0;
    std::string global;                      // its name, if it is a variable of the module
    std::vector<std::string> before, after;  // a blob's hash for each chunk
  };
  // Of a launch or a function. The values are its members in order.
  struct Attribute {
    uint64_t id = 0;
    std::vector<uint64_t> values;
  };
  struct Configuration {
    std::array<uint32_t, 3> grid{}, block{};
    uint32_t shared_bytes = 0;
    bool cooperative = false;
    std::vector<Attribute> attributes;
    std::vector<std::string> parameters;
  };

  uint64_t id = 0;       // unique in the process
  uint64_t ordinal = 0;  // among the launches of its kernel
  ProcessName process;   // filled in by the reader
  std::string kernel, image;
  Configuration launch;
  std::vector<Attribute> function_attributes;
  std::vector<Buffer> buffers;
  std::string lack;  // why there are no outputs; empty if there are

  // The first is stored before the launch, so that a kernel that never ends leaves its inputs.
  static constexpr std::string_view inputs_definition = "capture", outputs_definition = "capture_outputs";
  void write_inputs(Encoder& out) const;
  void write_outputs(Encoder& out) const;
  // Process by process, in the order of their launches.
  static std::vector<Capture> read_all(const std::vector<const Process*>& processes);
};

// Device addresses lie above 4 GiB and have 48 bits. Most numbers, and pairs of them, do not.
constexpr bool may_be_address(uint64_t word) { return word >> 32 != 0 && word >> 48 == 0; }

using PointerVisitor = std::function<void(size_t offset, uint64_t word)>;
// In memory, the aligned words that may be addresses.
void for_each_possible_pointer(std::string_view memory, const PointerVisitor& visit);
// A parameter may also be a packed struct, or point to low host memory.
void for_each_possible_pointer_in_parameter(std::string_view parameter, const PointerVisitor& visit);

}  // namespace cudump
