// Finds what stands opposite what: calls within two threads, and threads or processes within two runs.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace cudump::diff {

// A call: its subject, which is its function and its kernel, in the top 20 bits, and a hash of the rest below.
using Key = uint64_t;
constexpr Key make_key(uint32_t subject, uint64_t hash) { return uint64_t{subject} << 44 | hash >> 20; }
constexpr uint32_t subject_of(Key key) { return static_cast<uint32_t>(key >> 44); }
constexpr bool same_subject(Key a, Key b) { return subject_of(a) == subject_of(b); }

// Is told, in order, of each stretch of `count` calls that stand opposite each other: equal, or of one subject.
using Opposite = std::function<void(size_t a, size_t b, size_t count)>;

// Finds a short list of edits in time that is linear in the length. It is a shortest one wherever edits are sparse,
// except that in a loop a changed round and one round more are not taken for one odd round more.
void align(std::span<const Key> a, std::span<const Key> b, const Opposite& opposite);

// What a process or a thread does.
struct Profile {
  uint64_t sequence = 0;  // a hash of all its calls in order
  uint64_t calls = 0;
  std::array<uint32_t, 64> subjects{};  // counts, by hash
  std::array<uint32_t, 192> keys{};

  void add(Key key);
};

constexpr size_t unpaired = SIZE_MAX;

struct Pair {
  size_t a, b;     // either may be unpaired
  bool ambiguous;  // another on the same side does exactly the same
};

// Everything on both sides is in one pair. As many as can be are paired, the most alike first.
std::vector<Pair> pair_by_likeness(const std::vector<Profile>& a, const std::vector<Profile>& b);

}  // namespace cudump::diff
