#include "trace/write/chunk_pool.h"

#include <algorithm>
#include <bit>
#include <thread>

namespace cudump {
namespace {

using namespace std::chrono_literals;

// A block of this many raw bytes has some 12,000 calls of a training run: enough to pack well, and small to read.
constexpr size_t usual_largest_chunk = size_t{512} << 10;
// With thousands of busy threads, each gets less.
constexpr size_t crowded_buffer = size_t{128} << 20, crowded_chunk = size_t{64} << 10;
// How far `run` may fall behind, in chunks of the largest size.
constexpr size_t longest_backlog = 16;
// How long another packer is waited for, when there is no other way to a chunk.
constexpr int most_waits = 2000;
constexpr auto one_wait = 1ms;

}  // namespace

Result<std::unique_ptr<ChunkPool>> ChunkPool::create(const std::filesystem::path& folder,
                                                     const BufferFile::Settings& settings, DiskBudget& budget) {
  auto file = BufferFile::create(folder, settings);
  CUDUMP_TRY(file);
  budget.add(static_cast<int64_t>((*file)->header().reserved));
  return std::make_unique<ChunkPool>(folder, std::move(*file), budget);
}

ChunkPool::ChunkPool(const std::filesystem::path& folder, std::unique_ptr<BufferFile> file, DiskBudget& budget)
    : file_(std::move(file)),
      budget_(budget),
      packer_(folder, *file_, budget),
      has_run_(!file_->header().run.get().empty() && !file_->is_copied()) {}

size_t ChunkPool::largest_chunk() const {
  const BufferHeader& header = file_->header();
  size_t largest = header.end < crowded_buffer ? usual_largest_chunk : crowded_chunk;
  for (const uint64_t limit : {header.max_size, header.last})
    if (limit != 0) largest = std::min<size_t>(largest, std::bit_floor(limit / 64));
  return std::max(largest, smallest_chunk);
}

void ChunkPool::close(Chunk& chunk) {
  const std::lock_guard lock(lock_);
  closed_.push_back(&chunk);
  chunk.state = Chunk::State::closed;
  file_->publish(&chunk, sizeof chunk);
  ++file_->header().closings;
}

void ChunkPool::give_back(Chunk& chunk) {
  const std::lock_guard lock(lock_);
  chunk.state = Chunk::State::free;
  file_->publish(&chunk, sizeof chunk);
  free_[std::countr_zero(chunk.size)].push_back(&chunk);
}

Chunk* ChunkPool::take_free(size_t least, size_t most) {
  const std::lock_guard lock(lock_);
  std::erase_if(closed_, [&](Chunk* chunk) {
    const bool is_free = chunk->state == Chunk::State::free;
    if (is_free) free_[std::countr_zero(chunk->size)].push_back(chunk);
    return is_free;
  });
  for (size_t size = most; size >= least; size /= 2) {
    std::vector<Chunk*>& chunks = free_[std::countr_zero(size)];
    if (chunks.empty()) continue;
    Chunk* const chunk = chunks.back();
    chunks.pop_back();
    return chunk;
  }
  return nullptr;
}

// It can still open the file when this process has become another user.
bool ChunkPool::ask_run_to_grow(uint64_t size) {
  BufferHeader& header = file_->header();
  if (!has_run_ || !file_->can_hold(size)) return false;
  header.wanted = size;
  for (int waits = 0; header.wanted != 0 && waits < most_waits; ++waits) std::this_thread::sleep_for(one_wait);
  has_run_ = header.wanted == 0;
  return header.reserved >= size;
}

Result<Chunk*> ChunkPool::add_chunk(size_t size) {
  const std::lock_guard lock(lock_);
  BufferHeader& header = file_->header();
  const uint64_t start = header.end;
  if (start + size > header.reserved) {
    // Many threads that start together share one step.
    constexpr uint64_t page = 4096, largest_step = 64 << 10;
    const uint64_t file_size =
        (start + std::max<uint64_t>(size, std::min(start / 4, largest_step)) + page - 1) / page * page;
    const Result<> grown = file_->grow(file_size, budget_);
    if (!grown && !(errno == EACCES && ask_run_to_grow(file_size))) return tl::unexpected(grown.error());
  }
  auto* const chunk = reinterpret_cast<Chunk*>(reinterpret_cast<char*>(&header) + start);
  file_->fault_in(start, size);
  chunk->size = static_cast<uint32_t>(size);
  file_->publish(chunk, sizeof *chunk);
  header.end = start + size;
  file_->publish(&header, sizeof header);
  return chunk;
}

bool ChunkPool::is_behind() {
  const std::lock_guard lock(lock_);
  size_t backlog = 0;
  for (const Chunk* chunk : closed_) backlog += chunk->size;
  const size_t chunk = file_->header().max_size == 0 ? usual_largest_chunk : largest_chunk();
  return backlog > (has_run_ ? longest_backlog * chunk : 0);
}

// --last deletes whole segments, so the blocks of a second packer would leave holes among the calls that are kept.
bool ChunkPool::catch_up(int waits) {
  if (file_->header().last == 0 || !has_run_) return pack_oldest();
  std::this_thread::sleep_for(one_wait);
  if (waits == most_waits) has_run_ = false;
  return true;
}

bool ChunkPool::is_another_packing() {
  const std::lock_guard lock(lock_);
  const bool may_run_pack = has_run_ && !packer_.lacks_room();
  return std::ranges::any_of(closed_,
                             [&](const Chunk* chunk) { return may_run_pack || chunk->state != Chunk::State::closed; });
}

bool ChunkPool::pack_oldest() {
  while (true) {
    std::unique_lock lock(lock_);
    const auto oldest =
        std::ranges::find_if(closed_, [](const Chunk* chunk) { return chunk->state == Chunk::State::closed; });
    if (oldest == closed_.end()) return false;
    Chunk& chunk = **oldest;
    lock.unlock();
    const Result<bool> packed = packer_.pack(chunk);
    if (!packed || *packed) return packed.has_value();
  }
}

Result<Chunk*> ChunkPool::take(size_t wanted, size_t least) {
  constexpr size_t largest = size_t{1} << 29;
  if (least > largest) return fail("one call has more than {} MiB of records", largest >> 20);
  least = std::bit_ceil(std::max(least, smallest_chunk));
  wanted = std::max(std::bit_ceil(wanted), least);
  for (int waits = 0;; ++waits) {
    if (Chunk* chunk = take_free(wanted, wanted)) return chunk;
    if (!is_behind() || !catch_up(waits)) break;
  }
  Result<Chunk*> added = add_chunk(wanted);
  if (added) return added;

  // The last of a disk is worth having.
  for (int waits = 0; waits < most_waits; ++waits) {
    if (Chunk* chunk = take_free(least, largest)) return chunk;
    if (pack_oldest()) continue;
    if (!is_another_packing()) break;
    std::this_thread::sleep_for(one_wait);
  }
  return least < wanted ? add_chunk(least) : added;
}

}  // namespace cudump
