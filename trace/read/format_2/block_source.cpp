// One pass over a lane of format 2.
#include <future>
#include <thread>

#include "base/text.h"
#include "trace/calls/block_builder.h"
#include "trace/read/format_2/block_store.h"
#include "trace/read/format_2/unpack_block.h"

namespace cudump::format_2 {
namespace {

// The next block of a lane is unpacked on another core, while this one is in use. Each takes memory, hence the limit.
class ReadAhead {
 public:
  ReadAhead(const BlockHeader& header, FileBytes bytes)
      : name(header.name), block(std::async([header, bytes = std::move(bytes)] { return unpack(header, bytes); })) {
    ++under_way;
  }
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead() { --under_way; }

  static bool is_worthwhile(const BlockHeader& header) {
    static const unsigned cores = std::thread::hardware_concurrency();
    constexpr size_t least_size = 8 << 10;
    return header.size >= least_size && under_way + 1 < cores;
  }

  static Result<Block> unpack(const BlockHeader& header, const FileBytes& stored) {
    if (std::memcmp(&header, stored.bytes.data(), sizeof header) != 0)
      return fail("a block is not what the index says");
    return unpack_block(header, stored.bytes.substr(sizeof header));
  }

  BlockName name;
  std::future<Result<Block>> block;

 private:
  static inline std::atomic<unsigned> under_way = 0;
};

class BlockSource final : public LaneSource {
 public:
  BlockSource(BlockStore& store, uint32_t lane) : store_(store), next_{lane, 0} {}

  std::optional<Piece> next(bool may_grow) override {
    if (may_grow && given_bytes_ != 0 && store_.is_unchanged(next_, given_bytes_)) return std::nullopt;
    // A running process moves its records from chunk to chunk, and into segments.
    constexpr int most_scans = 3;
    for (int scans = 0;;) {
      tell_of_stop();
      const bool is_at_end = next_.number >= std::min(store_.end_of(next_.lane), stop_);
      const BlockStore::Packed* packed = is_at_end ? nullptr : store_.find_packed(next_);
      const auto chunk = is_at_end || packed ? std::nullopt : store_.copy_chunk(next_);
      if (chunk) return piece_of(*chunk, may_grow);
      if (packed) {
        if (auto piece = piece_of(*packed)) return piece;
      } else if (store_.may_change() && scans < (is_at_end ? int{may_grow} : most_scans)) {
        ++scans;
        store_.scan();
      } else if (is_at_end) {
        return std::nullopt;
      } else {
        report_missing();
        move_to(store_.next_present({next_.lane, next_.number + 1}));
      }
    }
  }

  Block peek_open_group() const override { return open_group_; }
  void stop_at_present() override { stop_ = store_.end_of(next_.lane); }

  const std::vector<BlockHeader>& index() override {
    if (!index_.empty()) return index_;
    const uint32_t lane = next_.lane, end = std::min(store_.end_of(lane), stop_);
    for (BlockName name{lane, store_.next_present({lane, 0})}; name.number < end;
         name.number = store_.next_present({lane, name.number + 1})) {
      const auto chunk = store_.find_packed(name) ? std::nullopt : store_.copy_chunk(name);
      if (!chunk && !store_.find_packed(name)) store_.scan();
      if (chunk) {
        BlockBuilder builder;
        builder.add_chunk(chunk->records);
        builder.close_group();
        index_.push_back(builder.take().summary(name));
      } else if (const BlockStore::Packed* packed = store_.find_packed(name)) {
        index_.push_back(packed->header);
      }
    }
    return index_;
  }

  void start_behind(size_t count) override {
    move_to(count == 0 ? 0 : index_[count - 1].name.number + 1);
    stop_reason_.clear();
    if (next_.number != count) report_missing();
  }

 private:
  void move_to(uint32_t number) {
    next_.number = number;
    given_calls_ = given_bytes_ = 0;
    open_group_ = {};
  }

  void report_missing() {
    if (store_.has_faults() || !store_.lacks_segments())
      gaps_.push_back(
          {Gap::Cause::damaged, store_.name() + " lacks some of its records, as its files are cut short or damaged"});
    else
      gaps_.push_back(
          {Gap::Cause::dropped, store_.name() + " lacks some of its records: they are gone, as after --last"});
  }

  void tell_of_stop() {
    if (stop_reason_.empty()) return;
    gaps_.push_back(
        {Gap::Cause::stopped, fmt::format("the end of lane {} of {} is where recording stopped: {}", next_.lane,
                                          store_.name(), printable(std::exchange(stop_reason_, {})))});
  }

  Piece finish_with(Block block) {
    stop_reason_ = block.stop_reason;
    Piece piece{std::move(block), given_calls_};
    move_to(next_.number + 1);
    return piece;
  }

  std::optional<Piece> piece_of(const BlockStore::CopiedChunk& chunk, bool may_grow) {
    BlockBuilder builder;
    if (!builder.add_chunk(chunk.records))
      gaps_.push_back(
          {Gap::Cause::damaged, store_.name_of("buffer") + " is damaged; some of its records are left out"});
    if (!chunk.is_open || !may_grow) {
      // The rest of this chunk is not read, so neither are those behind it.
      if (chunk.is_open && store_.may_change()) stop_ = next_.number + 1;
      builder.close_group();
      return finish_with(builder.take());
    }
    open_group_ = builder.peek_open_group();
    given_bytes_ = chunk.records.size();
    if (builder.whole_calls() == given_calls_) return std::nullopt;
    const size_t given = std::exchange(given_calls_, builder.whole_calls());
    return Piece{builder.take(), given};
  }

  Result<Block> unpack(const BlockStore::Packed& packed) {
    const bool is_ahead = ahead_ && ahead_->name == packed.header.name;
    Result<Block> block = is_ahead ? ahead_->block.get() : store_.read(packed).and_then([&](const FileBytes& bytes) {
      return ReadAhead::unpack(packed.header, bytes);
    });
    ahead_.reset();
    const BlockStore::Packed* following = store_.find_packed({next_.lane, next_.number + 1});
    // Whoever seeks may want only one block.
    ++blocks_read_;
    if (blocks_read_ > 1 && following && ReadAhead::is_worthwhile(following->header))
      if (auto bytes = store_.read(*following)) ahead_.emplace(following->header, std::move(*bytes));
    return block;
  }

  std::optional<Piece> piece_of(const BlockStore::Packed& packed) {
    Result<Block> block = unpack(packed);
    if (block) return finish_with(std::move(*block));
    gaps_.push_back({Gap::Cause::damaged, fmt::format("{} is damaged near byte {} ({}); that block of {} is left out",
                                                      store_.name_of(*packed.segment), packed.offset, block.error(),
                                                      counted(packed.header.calls, "record"))});
    lost_calls_ += packed.header.calls;
    move_to(next_.number + 1);
    return std::nullopt;
  }

  BlockStore& store_;
  BlockName next_;
  uint32_t stop_ = UINT32_MAX;
  std::string stop_reason_;
  size_t blocks_read_ = 0;
  std::optional<ReadAhead> ahead_;
  // Of a chunk that is still open:
  size_t given_calls_ = 0, given_bytes_ = 0;
  Block open_group_;
};

}  // namespace

std::unique_ptr<LaneSource> BlockStore::open(uint32_t lane) { return std::make_unique<BlockSource>(*this, lane); }

}  // namespace cudump::format_2
