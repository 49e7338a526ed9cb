#include "dump/scans/live_memory.h"

#include <pthread.h>

#include <algorithm>
#include <unordered_set>

#include "driver/scan/job.h"
#include "dump/record/settings.h"

namespace cudump::scans {

LiveMemory& LiveMemory::get() {
  // Never destroyed: tensors are freed at exit.
  static LiveMemory& memory = *[] {
    pthread_atfork(nullptr, nullptr, [] { new (&get().lock_) std::mutex; });
    return new LiveMemory;
  }();
  return memory;
}

LiveMemory::Pieces::iterator LiveMemory::find(uint64_t address) {
  const auto behind = pieces_.upper_bound(address);
  if (behind == pieces_.begin()) return pieces_.end();
  const auto piece = std::prev(behind);
  return address - piece->first < piece->second.size ? piece : pieces_.end();
}

void LiveMemory::erase(uint64_t address, uint64_t size) {
  const auto first = find(address);
  pieces_.erase(first != pieces_.end() ? first : pieces_.lower_bound(address), pieces_.lower_bound(address + size));
}

void LiveMemory::apply(const TensorEvent& event) {
  const std::lock_guard lock(lock_);
  if (event.kind == TensorEvent::Kind::freed) pieces_.erase(event.address);
  if (event.kind != TensorEvent::Kind::born || event.size == 0 || event.size > UINT64_MAX - event.address) return;
  has_had_tensors_ = true;
  erase(event.address, event.size);
  if (event.address % ScanJob::alignment == 0) pieces_[event.address] = {event.size, 0, event.device};
}

void LiveMemory::add_allocation(uint64_t address, uint64_t size, uint64_t context) {
  const std::lock_guard lock(lock_);
  erase(address, size);
  pieces_[address] = {size, context, -1};
  allocation_sizes_[address] = size;
}

uint64_t LiveMemory::remove(uint64_t address, uint64_t size) {
  const std::lock_guard lock(lock_);
  if (const auto known = allocation_sizes_.extract(address)) size = known.mapped();
  erase(address, size);
  return size;
}

void LiveMemory::add_reaches(const data::Launch& launch, std::vector<Reach>& reaches) {
  const std::vector<std::string>& parameters = launch.configuration.parameters;
  for (size_t index = 0; index < parameters.size(); ++index) {
    const std::string& bytes = parameters[index];
    const bool is_typed = bytes.size() == sizeof(uint64_t);
    for (size_t offset = 0; offset + sizeof(uint64_t) <= bytes.size(); offset += sizeof(uint64_t)) {
      const auto word = load<uint64_t>(&bytes[offset]);
      if (const auto piece = may_be_address(word) ? find(word) : pieces_.end(); piece != pieces_.end())
        reaches.push_back({piece, static_cast<uint16_t>(index), static_cast<uint16_t>(offset), is_typed});
    }
  }
}

std::vector<LiveMemory::Reach> LiveMemory::reaches_of(const data::Request& request) {
  std::vector<Reach> reaches;
  for (const data::Launch& launch : request.launches) add_reaches(launch, reaches);
  const auto add_range = [&](const Range& range, uint8_t flags) {
    const bool is_on_device = range.side == Range::Side::device || range.side == Range::Side::unified;
    if (const auto piece = is_on_device && range.bytes() != 0 ? find(range.begin()) : pieces_.end();
        piece != pieces_.end())
      reaches.push_back({.piece = piece, .flags = flags});
  };
  for (const Range& range : request.writes) add_range(range, Scan::is_copied);
  for (const data::Request::Copy& copy : request.copies) add_range(copy.from, Scan::is_source);
  for (auto piece = pieces_.begin(); request.launches_graph && piece != pieces_.end(); ++piece)
    if (piece->second.is_in_graph) reaches.push_back({piece});
  return reaches;
}

void LiveMemory::note_node(const data::Request& request) {
  const std::lock_guard lock(lock_);
  for (const Reach& reach : reaches_of(request)) reach.piece->second.is_in_graph = true;
}

std::vector<Scan> LiveMemory::reached_by(const data::Request& request, const Queue& queue) {
  const std::lock_guard lock(lock_);
  std::vector<Scan> scans;
  std::unordered_set<uint64_t> seen;
  for (const Reach& reach : reaches_of(request)) {
    auto& [address, piece] = *reach.piece;
    // A stale word may point to another device's memory, where a scan would fault.
    const bool is_in_reach = piece.context != 0 ? piece.context == queue.context : piece.device == queue.device;
    if (!is_in_reach || !seen.insert(address).second) continue;
    if (piece.context != 0 && piece.size > settings().data_limit) {
      has_left_out_ = true;
      continue;
    }
    const bool is_foreign = !reach.is_typed && !piece.is_new && piece.last_stream != queue.stream;
    const auto flags =
        static_cast<uint8_t>(reach.flags | (piece.is_new ? Scan::is_new : 0) | (is_foreign ? Scan::is_foreign : 0));
    scans.push_back({0, address, piece.size, reach.parameter, reach.offset, flags});
    piece.is_new = false;
    piece.last_stream = queue.stream;
  }
  return scans;
}

}  // namespace cudump::scans
