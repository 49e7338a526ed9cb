// Logs show the same call more or less fully. Each is surveyed first, and then read only as fully as all are.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace cudump::text_log {

// Stands for an argument of a function, or for a field or the items inside one.
using Place = uint64_t;
Place place_in(Place outer, std::string_view name);

// Bits for the ways in which a value is shown.
using Forms = uint8_t;
namespace form {
constexpr Forms plain = 1;     // a number, a name or an address: the least that a tracer prints
constexpr Forms remarked = 2;  // an address with its kernel or image
constexpr Forms pointee = 4;   // the number behind a void*
constexpr Forms string = 8, bytes = 16, list = 32, fields = 64;
}  // namespace form

struct Survey {
  std::unordered_map<Place, Forms> forms;
  bool has_pids = false, has_tids = false, shortens_bytes = false;
  bool has_slots = false;
  bool has_foreign_tables = false;  // named as another tracer names them
  bool has_libraries = false;       // calls of other libraries than the driver
};

struct CommonGround {
  // Forms that one run has where another has only a plain value.
  std::unordered_map<Place, Forms> unshared;
  bool processes = true, threads = true, whole_bytes = true, slots = true, libraries = true;

  static CommonGround of(std::span<const Survey> surveys);
  // What the run has that is not compared.
  std::vector<std::string> losses_of(const Survey& survey) const;
};

}  // namespace cudump::text_log
