// What `run --replayable` adds to a trace. See docs/trace-format.md.
#pragma once

#include "trace/calls/process.h"

namespace cudump {

// Tags of calls: the id of its HostData, and the size of a variable that the program did not ask for.
constexpr const char* host_data_tag = "host_data";
constexpr const char* variable_size_tag = "variable_size";

constexpr const char* replayable_option = "--replayable";
// Its `cause` says why the data of some calls is missing.
constexpr std::string_view unreplayable_definition = "unreplayable";

// The contents of a stretch of memory.
struct Piece {
  static constexpr size_t largest = size_t{1} << 20, largest_inline = 256;

  uint64_t address = 0, size = 0;
  std::string bytes;  // if they are few
  std::string hash;   // otherwise

  static Piece of(uint64_t address, std::string_view contents);
  bool operator==(const Piece&) const = default;
};

void write_pieces(Encoder& out, const std::vector<Piece>& pieces);
std::vector<Piece> read_pieces(const Value& list);

// What passes between the host and the GPU in one call.
struct HostData {
  static constexpr std::string_view definition = "host_data";

  std::vector<Piece> given;     // A hash names a blob.
  std::vector<Piece> returned;  // A hash is all that is kept.
  bool waited = false;          // for the call's stream

  void write(Encoder& out, uint64_t id) const;
  // By their ids.
  static std::unordered_map<uint64_t, HostData> read_all(const Process& process);
};

}  // namespace cudump
