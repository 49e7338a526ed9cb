// The live allocations of a recording, and where each is now.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace cudump::replay {

struct Span {
  uint64_t begin = 0, end = 0;

  uint64_t size() const { return end - begin; }
  bool holds(uint64_t address) const { return address >= begin && address < end; }
  Span rounded(uint64_t unit) const { return {begin / unit * unit, (end + unit - 1) / unit * unit}; }
};

// Spans that touch become one.
class SpanSet {
 public:
  void add(Span span);
  std::vector<Span> spans() const;

 private:
  std::map<uint64_t, uint64_t> ends_;
};

struct Allocation {
  enum class Kind : uint8_t { plain, stream_ordered, shared, registered, graph, variable, reserved, mapped, foreign };

  Span span;
  Kind kind = Kind::plain;
  uint64_t actual = 0;
  bool is_imitated = false;  // by Pages
  size_t maker = 0;          // for whoever numbers the calls

  uint64_t actual_of(uint64_t address) const { return actual + (address - span.begin); }
  bool is_on_host() const { return kind == Kind::shared || kind == Kind::registered; }
  bool is_inside_other() const { return kind == Kind::mapped || kind == Kind::registered; }
  bool can_be_imitated() const { return kind == Kind::plain || kind == Kind::stream_ordered || kind == Kind::reserved; }
};

// All of an allocation under the addresses that the device has for it, where `address` is `alias`.
inline Allocation alias_of(Allocation allocation, uint64_t address, uint64_t alias) {
  allocation.span = {allocation.span.begin + (alias - address), allocation.span.end + (alias - address)};
  return allocation;
}

class Allocations {
 public:
  // It replaces those that it overlaps, which have ended with their context or module.
  void add(const Allocation& allocation);
  // Those that start in the span, or at it if it is empty.
  std::vector<Allocation> remove(Span span, bool of_reservations);

  const Allocation* at(uint64_t address) const;
  // For a word that may be a pointer, also one just past the end. A reservation may be vast, so only its mappings
  // count.
  const Allocation* pointee_of(uint64_t word) const;
  const Allocation* reservation_at(uint64_t address) const { return find(layers_[reservations], address); }
  // Of those that are neither variables nor reservations.
  bool any_in(Span span) const;
  // The memory that a kernel may touch through this pointer, each part cut to its span. Of an allocation that is
  // larger than `most`, that is only so much behind the pointer.
  std::vector<Allocation> reached_from(uint64_t word, uint64_t most) const;
  std::vector<Allocation> all_variables() const;

  // Each changes the pointers into allocations that have moved, and gives their number.
  size_t relocate_memory(std::string& bytes) const;
  size_t relocate_parameter(std::string& bytes) const;
  void relocate_back(std::string& bytes) const;

 private:
  using Layer = std::map<uint64_t, Allocation>;
  // A variable may lie in an allocation, and a mapping lies in a reservation.
  enum : uint8_t { variables, ordinary, reservations };

  static const Allocation* find(const Layer& layer, uint64_t address);
  std::vector<Allocation> erase(Layer& layer, Span span);
  bool relocate_word(char* at, uint64_t word) const;

  std::array<Layer, 3> layers_;
  Layer moved_;  // the other way round: by actual addresses, with the recorded ones as `actual`
};

}  // namespace cudump::replay
