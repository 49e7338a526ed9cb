// What writers and readers of values agree on.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace cudump {

static_assert(std::endian::native == std::endian::little, "the trace format is read and written in place");

// The numbers are part of the file format, and the order gives each kind its shape: see docs/trace-format.md.
enum class Kind : uint8_t {
  null,
  boolean,
  unsigned_int,
  signed_int,
  hex,
  float32,
  float64,
  host_pointer,
  device_pointer,
  unread,  // the address of something that was not read, such as the output of a failed call
  word,    // a raw register: may be garbage
  // With a type from the schema:
  enumeration,
  flags,
  handle,
  // With a type, and fields as its body:
  structure,
  // With bytes as their body:
  string,
  text,  // shown without quotes
  bytes,
  opaque,  // bytes of unknown layout: may hold garbage
  uuid,
  luid,
  // With values as their body:
  list,
  map,         // key, value, key, value...
  in_out,      // before, after
  varying,     // one value that differs between equal runs: an id, a time, free memory
  kernel,      // handle, kernel definition
  parameters,  // kernel definition, then each parameter
  image,       // address, size, hash
  invalid,     // and all above
};

using TypeId = uint16_t;
constexpr TypeId no_type = 0xffff;
constexpr int max_value_nesting = 32;

constexpr bool has_type(Kind kind) { return kind >= Kind::enumeration && kind <= Kind::structure; }
constexpr bool has_body(Kind kind) { return kind >= Kind::structure; }
constexpr bool has_values(Kind kind) { return kind >= Kind::list; }

constexpr uint64_t zigzag(int64_t number) {
  return static_cast<uint64_t>(number) << 1 ^ static_cast<uint64_t>(number >> 63);
}

// A tag byte is five bits of kind and three of length; the number that follows has 0 to 6, or 8, bytes.
constexpr size_t number_length(uint8_t tag) { return (tag & 7) + ((tag & 7) == 7); }

}  // namespace cudump
