#include "trace/read/format_2/read_ahead.h"

#include <thread>

#include "trace/read/format_2/unpack_block.h"

namespace cudump::format_2 {
namespace {

// A smaller one is decompressed sooner than a thread is started.
constexpr size_t least_block_bytes = 16 << 10;

constinit std::atomic<unsigned> busy_cores = 0;

struct BusyCore {
  BusyCore() { ++busy_cores; }
  BusyCore(const BusyCore&) = delete;
  BusyCore& operator=(const BusyCore&) = delete;
  ~BusyCore() { --busy_cores; }
};

Result<FileBytes> columns_of(const BlockHeader& header, const Result<FileBytes>& stored) {
  CUDUMP_TRY(stored);
  if (std::memcmp(&header, stored->bytes.data(), sizeof header) != 0) return fail("a block is not what the index says");
  return decompress_block(stored->bytes.substr(sizeof header));
}

}  // namespace

void ReadAhead::start(BlockName name) {
  static const unsigned cores = std::thread::hardware_concurrency();
  thread_local const BusyCore own_core;
  const BlockStore::Packed* const packed = store_.find_packed(name);
  if (busy_cores >= cores || !packed || packed->header.size < least_block_bytes) return;
  name_of_next_ = name;
  next_ = std::async(
      [header = packed->header, stored = store_.read(*packed), core = std::make_unique<BusyCore>()]() mutable {
        const std::unique_ptr<BusyCore> until_done = std::move(core);
        return columns_of(header, stored);
      });
}

Result<Block> ReadAhead::unpack(const BlockStore::Packed& packed) {
  const BlockName name = packed.header.name;
  const bool is_started = next_.valid() && name_of_next_ == name;
  const Result<FileBytes> columns = is_started ? next_.get() : columns_of(packed.header, store_.read(packed));
  next_ = {};
  // Whoever seeks may want only one block.
  ++blocks_read_;
  if (blocks_read_ > 1) start({name.lane, name.number + 1});
  CUDUMP_TRY(columns);
  return unpack_block(packed.header, *columns);
}

}  // namespace cudump::format_2
