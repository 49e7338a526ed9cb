#include "trace/read/format_2/read_ahead.h"

#include <thread>

#include "trace/read/format_2/unpack_block.h"

namespace cudump::format_2 {
namespace {

// Starting a thread costs more than unpacking one block, so each takes a batch. The batch takes memory, hence the
// limits.
constexpr size_t least_batch_bytes = 32 << 10, enough_batch_bytes = 96 << 10, enough_batch_calls = 100'000;
constexpr size_t most_batch_blocks = 8;

constinit std::atomic<unsigned> batches_under_way = 0;

Result<Block> unpack_stored(const BlockHeader& header, const Result<FileBytes>& stored) {
  CUDUMP_TRY(stored);
  if (std::memcmp(&header, stored->bytes.data(), sizeof header) != 0) return fail("a block is not what the index says");
  return unpack_block(header, stored->bytes.substr(sizeof header));
}

}  // namespace

void ReadAhead::start(BlockName first) {
  static const unsigned cores = std::thread::hardware_concurrency();
  if (batches_under_way + 1 >= cores) return;
  std::vector<const BlockStore::Packed*> chosen;
  size_t bytes = 0, calls = 0;
  for (BlockName name = first; bytes < enough_batch_bytes && calls < enough_batch_calls; ++name.number) {
    const BlockStore::Packed* const packed = store_.find_packed(name);
    if (!packed || chosen.size() == most_batch_blocks) break;
    chosen.push_back(packed);
    bytes += packed->header.size;
    calls += packed->header.calls;
  }
  if (bytes < least_batch_bytes) return;

  std::vector<std::pair<BlockHeader, Result<FileBytes>>> stored;
  stored.reserve(chosen.size());
  for (const BlockStore::Packed* packed : chosen) stored.emplace_back(packed->header, store_.read(*packed));
  batch_ = std::async([stored = std::move(stored)] {
    std::deque<Unpacked> blocks;
    for (const auto& [header, file] : stored) blocks.push_back({header.name, unpack_stored(header, file)});
    return blocks;
  });
  ++batches_under_way;
}

std::future<std::deque<ReadAhead::Unpacked>> ReadAhead::take_batch() {
  if (batch_.valid()) --batches_under_way;
  return std::move(batch_);
}

Result<Block> ReadAhead::unpack(const BlockStore::Packed& packed) {
  const BlockName name = packed.header.name;
  if (ready_.empty() && batch_.valid()) ready_ = take_batch().get();
  const bool is_ready = !ready_.empty() && ready_.front().name == name;
  Result<Block> block = is_ready ? std::move(ready_.front().block) : unpack_stored(packed.header, store_.read(packed));
  if (is_ready) {
    ready_.pop_front();
  } else {
    ready_.clear();
    take_batch();
  }
  // Whoever seeks may want only one block.
  ++blocks_read_;
  if (blocks_read_ > 1 && !batch_.valid()) start({name.lane, name.number + 1 + static_cast<uint32_t>(ready_.size())});
  return block;
}

}  // namespace cudump::format_2
