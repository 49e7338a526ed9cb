#pragma once

#include <filesystem>

#include "trace/format/encoder.h"
#include "trace/format/folder.h"
#include "trace/format/record.h"

namespace cudump {

// Whoever owns the lanes of a process decides how much they may write.
class LaneOwner {
 public:
  // An error stops the lane, and says why.
  virtual Result<> admit(SegmentName name, size_t size) = 0;
  virtual void segment_closed(SegmentName name, size_t size) = 0;
  virtual void lane_stopped(const std::string& reason) = 0;
  virtual size_t largest_segment() const = 0;

 protected:
  ~LaneOwner() = default;
};

// Appends records to a chain of mapped files. One thread uses it at a time. It holds no descriptor, and makes
// system calls only when a segment is full.
class LaneWriter final : private Room {
 public:
  // With an empty folder, records are encoded and dropped.
  LaneWriter(LaneOwner& owner, std::filesystem::path folder, uint32_t lane)
      : owner_(owner), folder_(std::move(folder)), next_{lane, 0} {}
  LaneWriter(const LaneWriter&) = delete;
  LaneWriter& operator=(const LaneWriter&) = delete;
  ~LaneWriter() { unmap(); }

  // The body starts with the `size` bytes of `prefix`.
  template <class Writer = Encoder, class... Extra>
  [[gnu::always_inline]] Writer begin(RecordKind kind, uint64_t ticks, uint64_t prefix = 0, unsigned size = 0,
                                      Extra... extra) {
    Writer out(*this, free_ + head_size, limit_, extra...);
    // Counters of two processors may differ by a little.
    now_ = std::max(ticks, last_ticks_);
    out.tagged_with(static_cast<uint8_t>(kind), now_ - last_ticks_, prefix, size);
    return out;
  }

  [[gnu::always_inline]] void commit(const Encoder& out) {
    last_ticks_ = now_;
    if (segment_.empty()) [[unlikely]]
      return;
    char* const record = free_;
    const size_t size = out.size(), offset = static_cast<size_t>(record - segment_.data());
    if (size <= longest_folded) [[likely]] {
      free_ = record + head_size + size;
      publish_head(record, make_head(out.folded(), size, offset));
    } else {
      free_ = seal_record(record, size, offset);
    }
    __builtin_prefetch(record + 512, 1);
  }

  // The record that `out` holds, before it is committed.
  Record peek(const Encoder& out) const;
  // Says whose calls follow. `ordinal` tells apart threads that had the same id.
  void set_thread(uint32_t tid, uint32_t ordinal, uint64_t ticks);
  // From now on records are dropped, and the files stay as they are. For the child of a fork.
  void abandon();

 private:
  std::span<char> enlarge(std::string_view written, size_t needed) override;
  Result<std::span<char>> create_segment(size_t size);
  void end_segment(RecordKind kind, std::string_view reason);
  std::span<char> use_scratch(std::string_view written, size_t needed);
  void unmap();

  std::array<char, head_size> no_room_{};
  char* free_ = no_room_.data();
  char* limit_ = free_ + head_size;
  uint64_t last_ticks_ = 0;
  uint64_t now_ = 0;
  std::span<char> segment_;

  LaneOwner& owner_;
  std::filesystem::path folder_;
  SegmentName next_;
  size_t first_free_ = 0;  // of the segment just created
  std::array<uint32_t, 2> thread_{};
  HeapRoom scratch_;
};

}  // namespace cudump
