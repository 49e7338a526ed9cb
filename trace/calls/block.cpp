#include "trace/calls/block.h"

#include <algorithm>
#include <bit>

#include "trace/format/record.h"

namespace cudump {

// Makes the first `size` bytes of a body, and gives their start.
inline uint32_t Block::append(size_t index, uint32_t size) {
  const StoredBody& stored = stored_[index];
  const size_t start = bytes.size();
  bytes.append(stored.back == 0 ? stored.bytes.data() : body(index - stored.back).data(), size);
  if (stored.back != 0) stored.apply_changes({&bytes[start], size});
  return static_cast<uint32_t>(start);
}

void Block::set_bodies(std::vector<StoredBody> stored) {
  stored_ = std::move(stored);
  size_t room = 0;
  for (const StoredBody& one : stored_) room += one.back == 0 || one.size <= largest_small_body ? one.size : 0;
  room += room / 2;  // for heads, and for large bodies that are wanted again
  bytes.reserve(room);
  bodies.reserve(stored_.size());
  head_starts_.reserve(stored_.size());
  for (const StoredBody& one : stored_) {
    const size_t index = bodies.size();
    const bool is_large = one.size > largest_small_body;
    const uint32_t size = is_large ? sizeof(BodyHead) : one.size;
    const bool shares_head = is_large && one.back != 0 && !one.changes_any_of(size);
    head_starts_.push_back(shares_head ? head_starts_[index - one.back] : append(index, size));
    bodies.push_back({head_starts_.back(), size, 0, is_large});
  }
}

// The one that it is stored against is whole.
inline void Block::make_whole(size_t index) {
  const StoredBody& stored = stored_[index];
  const size_t earlier = index - stored.back;
  uint32_t start = bodies[earlier].start;
  if (stored.back == 0 || bodies[earlier].keeps_place) {
    start = append(index, stored.size);
  } else {
    stored.apply_changes({&bytes[start], stored.size});
    bodies[earlier] = {head_starts_[earlier], sizeof(BodyHead), 0, true, true};
  }
  bodies[index] = {start, stored.size, 0, false, bodies[index].keeps_place};
}

void Block::complete(size_t index) {
  std::vector<size_t> waiting;
  for (; stored_[index].back != 0 && bodies[index - stored_[index].back].is_partial; index -= stored_[index].back)
    waiting.push_back(index);
  make_whole(index);
  std::for_each(waiting.rbegin(), waiting.rend(), [&](size_t later) { make_whole(later); });
}

BlockHeader Block::summary(BlockName name) const {
  BlockHeader header{.name = name, .calls = static_cast<uint32_t>(calls.size())};
  bool has_call = false, has_thread = false;
  for (const Stretch& stretch : stretches) {
    if (stretch.kind == StretchKind::thread) {
      header.tid = has_thread ? 0 : std::bit_cast<ThreadName>(stretch.start).tid;
      has_thread = true;
      continue;
    }
    if (!has_call) header.first_ticks = stretch.start;
    has_call = true;
    header.last_ticks = std::max(header.last_ticks, stretch.start + stretch.calls * stretch.length);
  }
  return header;
}

}  // namespace cudump
