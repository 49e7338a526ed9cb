// Which allocation holds each address of a process. It grows with the addresses in use, not with the run.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>

#include "trace/effects/effects.h"

namespace cudump {

// Objects are numbered from 1 in the order that they appear. 0 is none.
using ObjectId = uint32_t;

// Where an address goes in a table of recent ones.
constexpr unsigned address_slot_bits = 12;
constexpr size_t address_slots = size_t{1} << address_slot_bits;
constexpr size_t address_slot(uint64_t address) { return address * 0x9e3779b97f4a7c15 >> (64 - address_slot_bits); }

class AddressSpace {
 public:
  struct Span {
    uint64_t size = 0;
    ObjectId object = 0;
    Allocator allocator = Allocator::plain;
    bool size_known = true;

    static Span of(const ResolvedEffect& allocates, ObjectId object = 0);
  };
  struct Found {
    const Span* span = nullptr;
    uint64_t offset = 0;
  };
  // Of all spans together.
  struct Bounds {
    uint64_t start, extent;

    // False for most words that are no address. The end of a span counts as in it.
    bool may_hold(uint64_t address) const { return address - start <= extent; }
  };

  AddressSpace();
  AddressSpace(AddressSpace&& other) noexcept;
  AddressSpace& operator=(AddressSpace&& other) noexcept;
  ~AddressSpace();

  Bounds bounds() const { return {first_start_, extent_}; }

  // The nearest span that starts at or before an address, however far off.
  Found before(uint64_t address) const {
    if (address < first_start_) return {};
    // Kernels' parameters are full of addresses, and of other words, which mostly lie beyond the last span.
    Stretch& recent = recent_[std::min(address, last_start_) >> 21 & (recent_.size() - 1)];
    if (recent.edition != edition_ || address < recent.first || address > recent.last) return search(address, recent);
    return {recent.span, address - recent.first};
  }
  // It takes the place of all that it overlaps.
  void occupy(uint64_t address, Span span);
  // The objects whose starts the last occupy() covered.
  std::span<const ObjectId> displaced() const { return displaced_; }
  void vacate(uint64_t address);

 private:
  struct Spans;  // a B-tree, whose header is slow to compile
  // From the start of a span to that of the next.
  struct Stretch {
    uint64_t first = 0, last = 0, edition = 0;
    const Span* span = nullptr;
  };

  struct Start {
    uint64_t address = 0;
    Span span;
  };

  Found search(uint64_t address, Stretch& recent) const;
  void forget_start(uint64_t address);
  void note_change();

  std::unique_ptr<Spans> spans_;
  uint64_t first_start_ = UINT64_MAX, last_start_ = 0, extent_ = 0, edition_ = 1;
  mutable std::array<Stretch, 256> recent_;  // by 2 MiB page, the unit in which the driver hands out addresses
  // Copies of spans, by a hash of their starts. A pool has many in one page, and most pointers are to their starts.
  std::vector<Start> starts_;
  std::vector<ObjectId> displaced_;
};

// A pointer below this is a number in disguise.
constexpr uint64_t smallest_address = 0x10000;

// Where Linux puts heaps, libraries and stacks, on x86-64 and on aarch64.
constexpr bool looks_like_host_address(uint64_t word) {
  const uint64_t high = word >> 32;
  return (high >= 0x5500 && high <= 0x7fff) || (high >= 0xaaaa && high <= 0xffff);
}

}  // namespace cudump
