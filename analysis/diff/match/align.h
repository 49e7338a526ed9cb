#pragma once

#include <cstdint>
#include <functional>
#include <span>

namespace cudump::diff {

// A call: its function in the top 16 bits, and a hash of the rest below.
using Key = uint64_t;
constexpr Key make_key(uint16_t function, uint64_t hash) { return uint64_t{function} << 48 | hash >> 16; }
constexpr bool same_function(Key a, Key b) { return (a ^ b) >> 48 == 0; }

// Is told, in order, of each stretch of `count` calls that stand opposite each other: equal, or of the same function.
using Opposite = std::function<void(size_t a, size_t b, size_t count)>;

// Finds a short list of edits in time that is linear in the length. It is a shortest one wherever edits are sparse.
void align(std::span<const Key> a, std::span<const Key> b, const Opposite& opposite);

}  // namespace cudump::diff
