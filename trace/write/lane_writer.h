#pragma once

#include "trace/format/encoder.h"
#include "trace/write/chunk_pool.h"

namespace cudump {

// Whoever owns the lanes of a process.
class LaneOwner {
 public:
  // An error stops the lane, and says why.
  virtual Result<> admit_chunk(uint32_t lane) = 0;
  virtual void lane_stopped(const std::string& reason) = 0;

 protected:
  ~LaneOwner() = default;
};

// Appends records to one chunk after another. One thread uses it at a time, and it makes system calls only when a
// chunk is full. A chunk holds whole groups of calls, so that it can be packed and read by itself.
class LaneWriter final : private Room {
 public:
  // With no pool, records are encoded and dropped.
  LaneWriter(LaneOwner& owner, ChunkPool* pool, uint32_t lane) : owner_(owner), pool_(pool), next_{lane, 0} {}
  LaneWriter(const LaneWriter&) = delete;
  LaneWriter& operator=(const LaneWriter&) = delete;
  ~LaneWriter() = default;

  // Ask between groups, and call take_next_chunk() if so.
  bool is_full() const { return free_ >= full_; }
  void take_next_chunk(uint64_t ticks);
  size_t chunk_size() const { return chunk_->size; }
  bool is_copied() const { return is_copied_; }
  uint32_t lane() const { return next_.lane; }
  uint32_t chunks_taken() const { return next_.number; }
  uint64_t last_ticks() const { return last_ticks_; }
  // Of the next record in its chunk.
  uint32_t place() const { return static_cast<uint32_t>(free_ - chunk_->records()); }

  // For the body of the next record.
  template <class Writer = Encoder, class... Extra>
  [[gnu::always_inline]] Writer begin(Extra... extra) {
    return Writer(*this, free_ + sizeof(RecordHead), limit_, extra...);
  }

  [[gnu::always_inline]] void commit(const Encoder& body, RecordKind kind, uint64_t ticks, uint8_t depth = 0,
                                     uint16_t function = 0) {
    if (free_ + sizeof(RecordHead) > limit_) [[unlikely]]
      enlarge(body.written(), 0);
    const char* const record = free_;
    commit_in_place({kind, depth, function, static_cast<uint32_t>(body.size()), ticks});
    if (is_copied_) [[unlikely]]
      publish(record);
  }

  // The rest is for a buffer that is mapped. These two serve whoever writes a body with no Encoder.
  std::span<char> room() const { return {std::min(free_ + sizeof(RecordHead), limit_), limit_}; }
  [[gnu::always_inline]] void commit_in_place(RecordHead head) {
    // Counters of two processors may differ by a little.
    last_ticks_ = head.ticks = std::max(head.ticks, last_ticks_);
    std::memcpy(free_, &head, sizeof head);
    advance(record_size(head.size));
  }

  // The chunk is not full. Gives what finish_repeat() needs.
  [[gnu::always_inline]] const char* begin_repeat(uint32_t earlier_place) {
    const RepeatRecord record = earlier_place << 8 | static_cast<uint8_t>(RecordKind::repeating);
    std::memcpy(free_, &record, sizeof record);
    advance(sizeof record);
    return free_;
  }

  // False if other records have come since, so that the call needs a leave record.
  [[gnu::always_inline]] bool finish_repeat(const char* begun) {
    if (begun != free_) return false;
    *(free_ - sizeof(RepeatRecord)) = static_cast<char>(RecordKind::repeated);
    return true;
  }

  // A record that is no part of a call.
  void add(RecordKind kind, uint64_t ticks, std::string_view body);
  void set_thread(ThreadName thread, uint64_t ticks);
  // From now on records are dropped, and the buffer stays as it is. For the child of a fork.
  void abandon();

 private:
  [[gnu::always_inline]] void advance(size_t size) {
    free_ += size;
    __builtin_prefetch(free_ + 256, 1);  // The packer's core has had these lines last.
    chunk_->used.store(place(), std::memory_order_release);
  }

  std::span<char> enlarge(std::string_view written, size_t needed) override;
  Result<Chunk*> take_chunk(size_t wanted, size_t least);
  void open(Chunk& chunk, BlockName name, std::string_view records);
  void use(Chunk& chunk, size_t used);
  void use_scratch(size_t size);
  void put(RecordKind kind, std::string_view body);
  void stop(const std::string& reason);
  void publish(const char* record);

  char *free_ = nullptr, *full_ = nullptr, *limit_ = nullptr;
  Chunk* chunk_ = nullptr;
  uint64_t last_ticks_ = 0;
  bool is_copied_ = false;

  LaneOwner& owner_;
  ChunkPool* pool_;
  BlockName next_;
  ThreadName thread_;
  std::unique_ptr<Chunk[]> scratch_;
};

}  // namespace cudump
