// The values that recording options take.
#pragma once

#include "trace/format/schema.h"

namespace cudump {

// "500M": bytes, with K, M, G or T for powers of 1024.
Result<uint64_t> parse_size(std::string_view text);
constexpr uint64_t smallest_size_limit = uint64_t{1} << 20;

struct ComputeCapability {
  int major = 0, minor = 0;

  static Result<ComputeCapability> parse(std::string_view text);
};

// Globs with commas between, each for a function's name or its family.
struct FunctionGlobs {
  std::vector<std::string> globs;

  static Result<FunctionGlobs> parse(std::string_view list);
  bool matches(const std::string& name, const std::string& family) const;
};

// GLOB:error=NAME[:when=N|N+|N..M]. The calls that match are counted together, from 1, in each process.
struct Injection {
  static constexpr size_t most = 64;

  FunctionGlobs functions;
  int error = 0;
  uint64_t first = 1, last = UINT64_MAX;
  std::vector<std::string> spared;  // functions that match, but whose errors are of another type

  bool applies_to(const std::string& name, const std::string& family) const;

  // Several, with commas between.
  static Result<std::vector<Injection>> parse(std::string_view list, const Schema& schema);
};

}  // namespace cudump
