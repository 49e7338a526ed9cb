#include "dump/data/snapshot.h"

#include <unordered_set>

namespace cudump::data {

Result<> Snapshot::read_before(Device& device, const std::vector<const Allocation*>& roots, uint64_t limit) {
  std::vector<const Allocation*> reached;
  std::unordered_set<const Allocation*> seen{nullptr};
  const auto reach = [&](const Allocation* allocation) {
    if (seen.insert(allocation).second) reached.push_back(allocation);
  };
  std::ranges::for_each(roots, reach);

  buffers_.clear();
  size_t used = 0;
  for (size_t next = 0; next < reached.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows
    const Allocation& allocation = *reached[next];
    if (allocation.size > limit - used) return fail("it reaches more memory than --capture-limit");
    if (before_.size() < used + allocation.size) before_.resize(used + allocation.size);
    // What the host may not read, the kernel may not either.
    if (!device.read(allocation.address, {&before_[used], allocation.size})) continue;
    buffers_.push_back({allocation, used});
    used += allocation.size;
    for_each_possible_pointer(before(buffers_.back()), [&](size_t /*offset*/, uint64_t word) {
      if (const Allocation* pointee = device.pointee_of_data(word)) reach(pointee);
    });
    if (!allocation.global.empty()) continue;
    if (allocation.end() < allocation.outer_end) reach(device.allocation_at(allocation.end()));
    if (allocation.address > allocation.outer_begin) reach(device.allocation_at(allocation.address - 1));
  }
  return {};
}

Result<> Snapshot::read_after(Device& device) {
  for (const auto& [allocation, offset] : buffers_) {
    if (after_.size() < offset + allocation.size) after_.resize(offset + allocation.size);
    if (!device.read(allocation.address, {&after_[offset], allocation.size}))
      return fail("memory that it reaches was gone afterwards");
  }
  return {};
}

std::vector<const Allocation*> roots_of(const Launch& launch, Device& device) {
  const std::vector<const Allocation*> globals = device.globals_of(launch);
  std::vector<const Allocation*> roots;
  for (const std::string& parameter : launch.configuration.parameters)
    for_each_possible_pointer_in_parameter(
        parameter, [&](size_t /*offset*/, uint64_t word) { roots.push_back(device.pointee_of(word)); });
  roots.insert(roots.end(), globals.begin(), globals.end());
  return roots;
}

}  // namespace cudump::data
