// Allocations, the mappings inside reserved ones, and arrays.
#pragma once

#include "analysis/model/handles.h"
#include "analysis/model/object_table.h"
#include "analysis/model/operation.h"

namespace cudump::model {

struct Allocation : Life {
  ObjectId id = 0;
  Allocator allocator = Allocator::plain;
  bool size_known = true;
  bool was_taken = false;       // a graph's is not until the graph runs
  bool shared = false;          // it may be written in ways that the trace does not show
  bool is_synchronous = false;  // the host waits for each copy or memset that has no Async in its name
  bool holds_tensors = false;
  bool serves_captures = false;  // Tensors were born in it during a capture, so graphs go on using freed ones.
  Home home = Home::device;
  uint32_t references = 1;  // another process's memory can be opened many times
  uint64_t address = 0, size = 0;

  bool is_on_host() const { return home == Home::host; }
  bool is_stream_ordered() const {
    return Allocators{Allocator::stream_ordered, Allocator::pool, Allocator::graph}.has(allocator);
  }
};

struct Mapping {
  uint64_t end = 0;
  uint64_t made_by = 0, ended_by = 0;
  ObjectId backing = 0;
};

struct Array {
  uint64_t width = 0, rows = 1, layers = 1;  // in elements
  uint64_t element = 0;                      // bytes; 0 for packed and compressed formats
};

// Where an address leads.
struct Target {
  const Allocation* allocation = nullptr;  // it may have been freed
  uint64_t origin = 0;                     // the address of its first byte; an alias has another than the allocation
};

// Memory that a device has to find room for: an allocation, what backs a mapping, or an array.
struct Block {
  ObjectId id;
  int device;
  uint64_t bytes;
  const Function* maker;
  uint64_t made_by;
};

class MemoryObserver {
 public:
  virtual ~MemoryObserver() = default;
  virtual void took(const Block& /*block*/) {}
  virtual void gave_back(ObjectId /*block*/) {}
};

class Memory {
 public:
  Memory(ObjectTracker& objects, Handles& handles, MemoryObserver& observer)
      : objects_(objects), handles_(handles), observer_(observer) {}

  Target target_of(uint64_t address) const;
  // Pageable host memory has no allocation, whatever lay at its address before.
  Target target_of(const Range& range) const;
  const Allocation* find(ObjectId id) const { return allocations_.find(id); }
  Allocation* find(ObjectId id) { return allocations_.find(id); }
  const ObjectTable<Allocation>& all() const { return allocations_; }
  const Array* array(ObjectId id) const;
  // Then the host can give a kernel data with no call.
  bool is_any_open_to_host() const { return any_open_to_host_; }
  bool is_synchronous(const Allocation& allocation) const { return all_synchronous_ || allocation.is_synchronous; }
  // The first byte from `begin` on that no live mapping holds, and the mapping that last held it, if any.
  std::pair<uint64_t, const Mapping*> first_unmapped(uint64_t begin, uint64_t end) const;

  // The allocation is not in use before take().
  Allocation* allocate(const ResolvedEffect& effect, const Call& call, int device);
  void take(Allocation& allocation);
  void map(const ResolvedEffect& effect, const Call& call);
  void unmap(uint64_t begin, uint64_t end, uint64_t seq);
  void add_backing(ObjectId handle, uint64_t bytes);
  void shape(ObjectId id, const ResolvedEffect& effect);
  void share(const ResolvedEffect& effect);
  void make_synchronous(const ResolvedEffect& effect);
  // An allocation or a handle has ended.
  void forget(ObjectId id);

 private:
  struct Backing {
    uint64_t holders = 1;  // its handle and its mappings
    bool was_mapped = false;
  };

  void drop_backing(ObjectId handle);

  ObjectTracker& objects_;
  Handles& handles_;
  MemoryObserver& observer_;
  ObjectTable<Allocation> allocations_;
  std::map<uint64_t, Mapping> mappings_;
  std::unordered_map<ObjectId, Backing> backings_;
  std::unordered_map<ObjectId, Array> arrays_;
  uint64_t channels_ = 1;  // of the array last shaped
  bool any_size_unknown_ = false, any_open_to_host_ = false, all_synchronous_ = false;
};

}  // namespace cudump::model
