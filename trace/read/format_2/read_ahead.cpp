#include "trace/read/format_2/read_ahead.h"

#include "trace/read/format_2/helper_thread.h"
#include "trace/read/format_2/unpack_block.h"

namespace cudump::format_2 {
namespace {

// A smaller one is decompressed sooner than a thread is woken.
constexpr size_t least_block_bytes = 16 << 10;

// The room is taken at once, on the reader's own heap. A helper's would hold half a megabyte more.
Result<Decompression> prepare(const BlockHeader& header, const Result<FileBytes>& stored) {
  CUDUMP_TRY(stored);
  if (std::memcmp(&header, stored->bytes.data(), sizeof header) != 0) return fail("a block is not what the index says");
  return prepare_decompression({stored->bytes.substr(sizeof header), stored->owner});
}

Result<FileBytes> columns_of(const Result<Decompression>& prepared) {
  CUDUMP_TRY(prepared);
  return prepared->run();
}

}  // namespace

void ReadAhead::start(BlockName name) {
  const BlockStore::Packed* const packed = store_.find_packed(name);
  if (!packed || packed->header.size < least_block_bytes || !may_have_helper()) return;
  HelperJob job([prepared = prepare(packed->header, store_.read(*packed))] { return columns_of(prepared); });
  name_of_next_ = name;
  next_ = job.get_future();
  give_to_helper(std::move(job));
}

Result<Block> ReadAhead::unpack(const BlockStore::Packed& packed) {
  const BlockName name = packed.header.name;
  const bool is_started = next_.valid() && name_of_next_ == name && !has_lost_helper();
  const Result<FileBytes> columns = is_started ? next_.get() : columns_of(prepare(packed.header, store_.read(packed)));
  next_ = {};
  // Whoever seeks may want only one block.
  ++blocks_read_;
  if (blocks_read_ > 1) start({name.lane, name.number + 1});
  CUDUMP_TRY(columns);
  return unpack_block(packed.header, *columns);
}

}  // namespace cudump::format_2
