// One pass over a lane of format 2.
#include "base/text.h"
#include "trace/calls/block_builder.h"
#include "trace/read/format_2/block_store.h"
#include "trace/read/format_2/read_ahead.h"

namespace cudump::format_2 {
namespace {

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

  std::optional<Piece> piece_of(const BlockStore::Packed& packed) {
    Result<Block> block = ahead_.unpack(packed);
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
  ReadAhead ahead_{store_};
  // Of a chunk that is still open:
  size_t given_calls_ = 0, given_bytes_ = 0;
  Block open_group_;
};

}  // namespace

std::unique_ptr<LaneSource> BlockStore::open(uint32_t lane) { return std::make_unique<BlockSource>(*this, lane); }

}  // namespace cudump::format_2
