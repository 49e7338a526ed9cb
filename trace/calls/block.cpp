#include "trace/calls/block.h"

#include <algorithm>
#include <bit>

#include "trace/format/record.h"

namespace cudump {

// Makes the first `size` bytes of a body.
void Block::append(size_t index, uint32_t size) {
  const StoredBody& stored = stored_[index];
  const size_t start = bytes.size();
  bytes.append(stored.back == 0 ? stored.bytes.data() : body(index - stored.back).data(), size);
  if (stored.back != 0) stored.apply_changes({&bytes[start], size});
  bodies[index] = {static_cast<uint32_t>(start), size, 0, size != stored.size};
}

void Block::set_bodies(std::vector<StoredBody> stored) {
  stored_ = std::move(stored);
  bodies.resize(stored_.size());
  const auto first_size = [](const StoredBody& one) -> uint32_t {
    return one.size > largest_small_body ? sizeof(BodyHead) : one.size;
  };
  size_t size = 0;
  for (const StoredBody& one : stored_) size += first_size(one);
  bytes.reserve(size);
  for (size_t index = 0; index < stored_.size(); ++index) append(index, first_size(stored_[index]));
}

// Each is made of an earlier one, so they are made in order.
void Block::complete_through(size_t last) {
  if (completed_ == 0) {
    size_t size = bytes.size();
    for (const StoredBody& one : stored_) size += one.size > largest_small_body ? one.size : 0;
    bytes.reserve(size);
  }
  for (; completed_ <= last; ++completed_)
    if (bodies[completed_].is_partial) append(completed_, stored_[completed_].size);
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
