#include "dump/data/checksums.h"

#include "dump/record/settings.h"
#include "formatters/checked_read.h"

namespace cudump::data {
namespace {

Unpoint unpoint_with(Device& device) {
  return [&device](uint64_t word) {
    constexpr uint64_t is_offset = uint64_t{0xa110c} << 44;
    const Allocation* pointee = device.pointee_of_data(word);
    return pointee ? is_offset + (word - pointee->address) : word;
  };
}

// Both sides now hold the same, and the host's is the cheaper to read. The tracer does not read arrays.
const Range* side_to_read(const Request::Copy& copy) {
  for (const Range::Side side : {Range::Side::host, Range::Side::unified, Range::Side::device})
    for (const Range* range : {&copy.to, &copy.from})
      if (range->side == side) return range;
  return nullptr;
}

}  // namespace

std::map<uint64_t, Checksums::Known>::iterator Checksums::first_at_or_above(uint64_t address) {
  const auto next = known_.upper_bound(address);
  if (next == known_.begin()) return next;
  const auto last = std::prev(next);
  return address - last->first < last->second.size ? last : next;
}

void Checksums::forget(uint64_t address, uint64_t size) {
  if (size != 0) known_.erase(first_at_or_above(address), known_.lower_bound(address + size));
}

void Checksums::note_allocations(const Request& request) {
  for (const Request::Extent& freed : request.freed) forget(freed.address, freed.size);
  for (const auto [address, size, starts_unwritten, is_mapping] : request.allocated) {
    // Memory also ends with its context.
    forget(address, size);
    const bool is_followed = starts_unwritten && size <= settings().data_limit && !settings().omits_calls();
    if (address != 0 && size != 0) known_[address] = {size, Written(is_followed ? size : 0)};
  }
}

void Checksums::note_writes(const Request& request) {
  for (const Range& range : request.writes) {
    if (range.side == Range::Side::host || range.side == Range::Side::array) continue;
    range.for_each_stretch([&](uint64_t begin, uint64_t size) {
      for (auto known = first_at_or_above(begin); known != known_.end() && known->first < begin + size; ++known)
        known->second.written.add(std::max(begin, known->first) - known->first, begin + size - known->first);
    });
  }
}

void Checksums::lose_track() {
  for (auto& [address, known] : known_) known.written = Written();
}

std::vector<const Allocation*> Checksums::allocations(Device& device) const {
  std::vector<const Allocation*> all;
  all.reserve(known_.size());
  for (const auto& [address, known] : known_) all.push_back(device.allocation_at(address));
  return all;
}

void Checksums::tag_launch(const Snapshot& snapshot, Device& device, Tags& tags) {
  const Unpoint unpoint = unpoint_with(device);
  uint64_t inputs = 0;
  Changes changes;
  Written all;
  for (const Snapshot::Buffer& buffer : snapshot.buffers()) {
    const auto known = known_.find(buffer.allocation.address);
    Written& written = known == known_.end() ? all : known->second.written;
    inputs += hash_contents(snapshot.before(buffer), 0, written, unpoint);
    changes.add(snapshot.before(buffer), snapshot.after(buffer), written, unpoint);
  }
  tags.add(inputs_tag, inputs | 1);
  tags.add(data_tag, changes.words | 1);
  tags.add(trimmed_data_tag, changes.trimmed | 1);
  tags.add(data_size_tag, changes.size);
}

void Checksums::tag_copies(const std::vector<Request::Copy>& copies, Device& device, Tags& tags) {
  constexpr uint64_t piece_size = uint64_t{4} << 20;
  const Unpoint unpoint = unpoint_with(device);
  uint64_t hash = 0, total = 0;
  bool is_whole = true;
  std::string piece;
  for (const Request::Copy& copy : copies) {
    const Range* side = side_to_read(copy);
    if (!side) return;
    side->for_each_stretch([&](uint64_t address, uint64_t size) {
      for (uint64_t done = 0; done < size && is_whole; done += piece_size) {
        std::string_view bytes(reinterpret_cast<const char*>(address + done), std::min(piece_size, size - done));
        if (side->side != Range::Side::host || !is_readable(bytes.begin(), bytes.size())) {
          piece.resize(bytes.size());
          is_whole = side->side != Range::Side::host && device.read(address + done, piece);
          bytes = piece;
        }
        hash += hash_contents(bytes, total + done, Written(), unpoint);
      }
      total += size;
    });
  }
  if (!is_whole) return;
  tags.add(data_tag, hash | 1);
  tags.add(data_size_tag, total);
}

}  // namespace cudump::data
