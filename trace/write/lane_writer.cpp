#include "trace/write/lane_writer.h"

#include <csignal>

#include "base/undisturbed.h"

namespace cudump {
namespace {

constexpr size_t longest_reason = 160;
// Kept free at a chunk's end for overshoot, and for the record that says why the lane stopped.
constexpr size_t reserve = 224;
constexpr size_t scratch_size = 4096;

// A handler that called the driver would come back for locks that its thread holds.
class SignalsHeld {
 public:
  SignalsHeld() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;
  ~SignalsHeld() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

void LaneWriter::use(Chunk& chunk, size_t used) {
  chunk_ = &chunk;
  free_ = chunk.records() + used;
  limit_ = chunk.records() + chunk.capacity() - reserve;
  // Most groups that begin before this end in the chunk.
  full_ = limit_ - std::max<size_t>(chunk.size / 32, 256);
}

void LaneWriter::use_scratch(size_t size) {
  auto scratch = std::make_unique<Chunk[]>(size / sizeof(Chunk) + 1);
  scratch[0].size = static_cast<uint32_t>(size);
  scratch_ = std::move(scratch);
  use(scratch_[0], 0);
}

void LaneWriter::abandon() {
  pool_ = nullptr;
  is_copied_ = false;
  use_scratch(scratch_size);
}

void LaneWriter::publish(const char* record) {
  pool_->file().publish(record, static_cast<size_t>(free_ - record));
  pool_->file().publish(chunk_, sizeof *chunk_);
}

// There is room for it.
void LaneWriter::put(RecordKind kind, std::string_view body) {
  char* const record = free_;
  const RecordHead head{kind, 0, 0, static_cast<uint32_t>(body.size()), last_ticks_};
  std::memcpy(record, &head, sizeof head);
  body.copy(record + sizeof head, body.size());
  advance(record_size(body.size()));
  if (is_copied_) publish(record);
}

void LaneWriter::add(RecordKind kind, uint64_t ticks, std::string_view body) {
  if (is_full()) take_next_chunk(ticks);
  Encoder out = begin();
  out.append(body);
  commit(out, kind, ticks);
}

void LaneWriter::set_thread(ThreadName thread, uint64_t ticks) {
  thread_ = thread;
  add(RecordKind::thread, ticks, {reinterpret_cast<const char*>(&thread), sizeof thread});
}

void LaneWriter::stop(const std::string& reason) {
  if (chunk_) put(RecordKind::stopped, std::string_view(reason).substr(0, longest_reason));
  abandon();
  owner_.lane_stopped(reason);
}

Result<Chunk*> LaneWriter::take_chunk(size_t wanted, size_t least) try {
  CUDUMP_TRY(owner_.admit_chunk(next_.lane));
  return pool_->take(wanted, least);
} catch (const std::bad_alloc&) {
  return fail("no memory");
}

// A reader trusts what it has copied if the name and the state are the same afterwards.
void LaneWriter::open(Chunk& chunk, BlockName name, std::string_view records) {
  chunk.used = 0;
  chunk.name = name;
  records.copy(chunk.records(), records.size());
  chunk.used = static_cast<uint32_t>(records.size());
  chunk.state = Chunk::State::open;
  use(chunk, records.size());
  is_copied_ = pool_->file().is_copied();
  if (is_copied_) publish(chunk.records());
}

void LaneWriter::take_next_chunk(uint64_t ticks) {
  last_ticks_ = std::max(ticks, last_ticks_);
  if (!pool_) return chunk_ ? use(*chunk_, 0) : use_scratch(scratch_size);
  const Undisturbed program;
  const SignalsHeld signals;
  // A thread that makes few calls never gets a large one.
  size_t wanted = chunk_ ? std::min<size_t>(size_t{4} * chunk_->size, pool_->largest_chunk()) : 0;
  if (is_tensor_lane(lane())) wanted = std::min(wanted, largest_tensor_chunk);
  const Result<Chunk*> taken = take_chunk(wanted, 0);
  if (!taken) return stop(taken.error());
  if (chunk_) {
    put(RecordKind::continued, {});
    pool_->close(*chunk_);
  }
  open(**taken, next_, {});
  ++next_.number;
  put(RecordKind::begin, {reinterpret_cast<const char*>(&thread_), sizeof thread_});
}

// The group in hand does not fit, so all the chunk's records move to a larger one.
std::span<char> LaneWriter::enlarge(std::string_view written, size_t needed) {
  const Undisturbed program;
  const SignalsHeld signals;
  const std::string body(written);
  const size_t more = sizeof(Chunk) + record_size(body.size() + needed) + reserve;
  if (pool_) {
    Chunk& outgrown = *chunk_;
    if (const Result<Chunk*> taken = take_chunk(0, std::max<size_t>(place() + more, outgrown.size + 1))) {
      open(**taken, outgrown.name, outgrown.filled());
      pool_->give_back(outgrown);
    } else {
      stop(taken.error());
    }
  }
  if (!pool_) use_scratch(std::max(scratch_size, 2 * more));
  body.copy(free_ + sizeof(RecordHead), body.size());
  return {free_ + sizeof(RecordHead), limit_};
}

}  // namespace cudump
