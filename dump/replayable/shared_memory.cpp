#include "dump/replayable/shared_memory.h"

#include "dump/data/stored_memory.h"
#include "dump/record/settings.h"
#include "formatters/checked_read.h"
#include "trace/format/blobs.h"

namespace cudump::replayable {
namespace {

constexpr uint64_t page_size = 64 << 10;

std::string_view memory_at(uint64_t address, uint64_t size) { return {reinterpret_cast<const char*>(address), size}; }

struct Stretch {
  uint64_t address, size;
};

// Hashes the pages again, and gives the stretches that are not as they were.
std::vector<Stretch> take_changes(SharedMemory::Allocation& allocation) {
  std::vector<Stretch> changes;
  allocation.pages.resize((allocation.size + page_size - 1) / page_size);
  for (size_t page = 0; page < allocation.pages.size(); ++page) {
    const std::string_view bytes = memory_at(allocation.address, allocation.size).substr(page * page_size, page_size);
    const uint64_t hash = hash_of(bytes) | 1, address = allocation.address + page * page_size;
    if (std::exchange(allocation.pages[page], hash) == hash) continue;
    if (changes.empty() || changes.back().address + changes.back().size != address) changes.push_back({address, 0});
    changes.back().size += bytes.size();
  }
  return changes;
}

void add_returned(uint64_t address, uint64_t size, HostData& data) {
  for (uint64_t done = 0; done < size; done += Piece::largest)
    data.returned.push_back(Piece::of(address + done, memory_at(address, size).substr(done, Piece::largest)));
}

}  // namespace

void SharedMemory::add(Allocation allocation) {
  // Memory also ends with its context.
  allocations_.erase(allocations_.lower_bound(allocation.address),
                     allocations_.lower_bound(allocation.address + allocation.size));
  if (allocation.size != 0) allocations_[allocation.address] = std::move(allocation);
}

void SharedMemory::add_alias(uint64_t alias, uint64_t address) {
  const Allocation* const allocation = alias != address ? find(address) : nullptr;
  if (allocation) aliases_[alias - (address - allocation->address)] = allocation->address;
}

std::optional<SharedMemory::Allocation> SharedMemory::take(uint64_t address) {
  std::erase_if(aliases_, [&](const auto& alias) { return alias.second == address; });
  flags_.erase(address);
  auto taken = allocations_.extract(address);
  return taken ? std::optional(std::move(taken.mapped())) : std::nullopt;
}

SharedMemory::Allocation* SharedMemory::find(uint64_t& address) {
  if (const auto next = aliases_.upper_bound(address); next != aliases_.begin()) {
    const auto [alias, start] = *std::prev(next);
    if (const auto known = allocations_.find(start);
        known != allocations_.end() && address - alias < known->second.size)
      address += start - alias;
  }
  const auto next = allocations_.upper_bound(address);
  if (next == allocations_.begin()) return nullptr;
  Allocation& allocation = std::prev(next)->second;
  return address - allocation.address < allocation.size ? &allocation : nullptr;
}

std::optional<Range> SharedMemory::on_host(Range range, data::Device& device) {
  if (range.side == Range::Side::array || range.bytes() == 0) return std::nullopt;
  uint64_t begin = range.begin();
  if (find(begin)) {
    range.base += begin - range.begin();
    return range;
  }
  const bool is_pageable =
      range.side == Range::Side::host || (range.side == Range::Side::unified && !device.knows(begin));
  return is_pageable ? std::optional(range) : std::nullopt;
}

Reach SharedMemory::reach_of(const data::Request& request, data::Device& device) {
  Reach reach;
  for (const data::Launch& launch : request.launches)
    for (const std::string& parameter : launch.configuration.parameters)
      for_each_possible_pointer_in_parameter(parameter, [&](size_t /*offset*/, uint64_t word) {
        if (const Allocation* allocation = find(word))
          reach.allocations[allocation->address] |= allocation->is_managed || parameter.size() == sizeof word;
      });
  for (const data::Request::Copy& copy : request.copies)
    if (const auto range = on_host(copy.from, device)) reach.reads.push_back(*range);
  for (const Range& written : request.writes)
    if (const auto range = on_host(written, device)) reach.writes.push_back(*range);
  return reach;
}

void SharedMemory::add_escaped(Reach& reach) const {
  for (const auto& [address, allocation] : allocations_)
    if (allocation.has_escaped) reach.allocations[address] |= allocation.is_managed;
}

bool SharedMemory::holds_any(const Reach& reach) {
  const auto is_shared = [&](const Range& range) {
    uint64_t begin = range.begin();
    return find(begin) != nullptr;
  };
  return std::ranges::any_of(reach.reads, is_shared) || std::ranges::any_of(reach.writes, is_shared);
}

Result<> SharedMemory::give(uint64_t address, uint64_t size, HostData& data) {
  for (uint64_t done = 0; done < size; done += Piece::largest) {
    // Another thread may write to it meanwhile, and a blob must be what its name says.
    const std::string bytes(memory_at(address, size).substr(done, Piece::largest));
    data.given.push_back(Piece::of(address + done, bytes));
    if (const std::string& hash = data.given.back().hash; !hash.empty())
      CUDUMP_TRY(data::store_memory(hash, bytes, "the data has"));
    if (empty()) continue;
    for_each_possible_pointer(bytes, [&](size_t /*offset*/, uint64_t word) {
      if (Allocation* const pointee = find(word)) pointee->has_escaped = true;
    });
  }
  return {};
}

Result<> SharedMemory::give_allocations(Reach& reach, data::Device& device, HostData& data) {
  // What is given may point to more.
  for (std::set<uint64_t> done; done.size() != reach.allocations.size(); add_escaped(reach)) {
    for (const auto& [address, is_sure] : reach.allocations) {
      const auto known = allocations_.find(address);
      if (!done.insert(address).second || known == allocations_.end()) continue;
      if (!device.knows(address)) {
        allocations_.erase(known);
        continue;
      }
      if (known->second.size > settings().data_limit)
        return fail("a kernel reaches a pinned or managed allocation that is larger than --capture-limit");
      for (const Stretch& changed : take_changes(known->second)) CUDUMP_TRY(give(changed.address, changed.size, data));
    }
  }
  return {};
}

void SharedMemory::check_allocations(const Reach& reach, HostData& data) {
  for (const auto& [address, is_sure] : reach.allocations) {
    const auto known = allocations_.find(address);
    if (known == allocations_.end()) continue;
    for (const Stretch& changed : take_changes(known->second)) {
      if (is_sure)
        add_returned(changed.address, changed.size, data);
      else
        forget(changed.address, changed.size);
    }
  }
}

bool SharedMemory::are_flags(const Reach& reach) const {
  constexpr uint64_t largest_flag = 64;
  const auto is_flag = [&](const auto& reached) {
    const auto known = allocations_.find(reached.first);
    return known != allocations_.end() && known->second.size <= largest_flag && reached.second;
  };
  return reach.reads.empty() && reach.writes.empty() && std::ranges::all_of(reach.allocations, is_flag);
}

void SharedMemory::watch_flags(const Reach& reach) {
  for (const auto& [address, is_sure] : reach.allocations) flags_.insert(address);
}

Result<bool> SharedMemory::give_flags(HostData& data) {
  for (const uint64_t address : std::exchange(flags_, {})) {
    const auto known = allocations_.find(address);
    if (known == allocations_.end() || !is_readable(memory_at(address, 1).begin(), known->second.size)) continue;
    if (take_changes(known->second).empty()) {
      flags_.insert(address);
      continue;
    }
    CUDUMP_TRY(give(address, known->second.size, data));
    forget(address, known->second.size);
  }
  return !flags_.empty();
}

void SharedMemory::forget(uint64_t address, uint64_t size) {
  Allocation* const allocation = find(address);
  if (!allocation) return;
  const uint64_t offset = address - allocation->address;
  for (uint64_t page = offset / page_size; page < allocation->pages.size() && page * page_size < offset + size; ++page)
    allocation->pages[page] = 0;
}

// The gaps between rows are given too, so that a picture is not a file for each row.
Result<> SharedMemory::give_ranges(const std::vector<Range>& ranges, HostData& data) {
  for (const Range& range : ranges) {
    uint64_t begin = range.begin();
    const uint64_t size = range.end() - begin;
    const Allocation* const allocation = find(begin);
    const bool is_there = allocation ? size <= allocation->address + allocation->size - begin : false;
    if (!is_there && !is_readable(memory_at(begin, size).begin(), size))
      return fail("the host's side of a copy cannot be read");
    forget(begin, size);
    CUDUMP_TRY(give(begin, size, data));
  }
  return {};
}

void SharedMemory::check_ranges(const std::vector<Range>& ranges, HostData& data) {
  for (const Range& range : ranges) {
    forget(range.begin(), range.end() - range.begin());
    range.for_each_stretch([&](uint64_t address, uint64_t size) { add_returned(address, size, data); });
  }
}

}  // namespace cudump::replayable
