#pragma once

#include <memory>

#include "analysis/model/objects.h"
#include "trace/effects/range.h"

namespace cudump::model {

// A kernel parameter, or eight bytes of one, that may be an address.
struct Pointer {
  uint64_t address;
  ObjectId object;  // that held it when the work was asked for, or 0
  uint16_t parameter;
  bool typed;           // the kernel's signature, or a layout, says that it is a pointer
  uint16_t offset = 0;  // in the parameter, if it has no type
};

struct Graph;

// A piece of work. It owns all that it holds, since a graph runs it long after the call that asked for it.
struct Operation {
  Verb verb = Verb::uses;
  uint64_t seq = 0;     // of that call
  Range range;          // of reads, writes, uses, allocates and frees
  ObjectId object = 0;  // the array, event, function or new allocation
  bool copy = false, signal = false;
  bool waits = false;          // a free that waits for the context's work, unless the memory is stream-ordered
  bool has_rows = false;       // the call gives a number of rows, if only one
  bool keeps_address = false;  // a `uses` that leaves it in a texture or tensor map
  Allocators allocators;       // those that a free accepts

  const Kernel* kernel = nullptr;
  std::vector<Pointer> pointers;
  bool parameters_known = true;

  std::shared_ptr<Graph> graph;  // of embeds; none if its work is unknown

  bool touches_range() const { return verb == Verb::reads || verb == Verb::writes; }
};

// Stands for work of which nothing is known.
inline Operation unknown_work(uint64_t seq) { return {.verb = Verb::launches, .seq = seq, .parameters_known = false}; }

// Adds a value's pointers, and its other words that lie in an allocation. False if part of it was not recorded.
bool find_pointers(const Value& value, const ObjectTracker& objects, std::vector<Pointer>& pointers);

}  // namespace cudump::model
