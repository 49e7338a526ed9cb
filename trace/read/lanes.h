// The lanes of one process, as blocks, whatever the format that they are stored in.
#pragma once

#include <functional>

#include "trace/calls/block.h"
#include "trace/read/files/trace_files.h"
#include "trace/read/run.h"

namespace cudump {

// One pass over one lane.
class LaneSource {
 public:
  struct Piece {
    Block block;
    size_t given = 0;  // of its first calls, in an earlier piece
  };

  virtual ~LaneSource() = default;
  // Nothing at the end. If the lane `may_grow`, a group that is still open is held back, and more may come later.
  virtual std::optional<Piece> next(bool may_grow) = 0;
  // The one that is held back.
  virtual Block peek_open_group() const = 0;
  // What the process adds from now on is not all read, so that reading ends.
  virtual void stop_at_present() = 0;

  // Only for lanes that are indexed: each block's header, and a new start behind the first `count` of those.
  virtual const std::vector<BlockHeader>& index() { return index_; }
  virtual void start_behind(size_t /*count*/) {}

  // What lies before the piece last given, or at the end.
  std::vector<Gap> take_gaps() { return std::exchange(gaps_, {}); }
  // The calls of damaged blocks keep their numbers, so that those of the others do not depend on where reading began.
  uint64_t take_lost_calls() { return std::exchange(lost_calls_, 0); }

 protected:
  std::vector<BlockHeader> index_;
  std::vector<Gap> gaps_;
  uint64_t lost_calls_ = 0;
};

class StoredLanes {
 public:
  using FileVisitor = std::function<Result<>(const std::string& name, std::string_view bytes, bool is_compressed)>;

  virtual ~StoredLanes() = default;
  // Looks for what a running process has added. Gives what is wrong with its files.
  virtual std::vector<Gap> scan() = 0;
  virtual std::vector<uint32_t> numbers() const = 0;
  virtual std::unique_ptr<LaneSource> open(uint32_t lane) = 0;
  virtual bool is_indexed() const = 0;
  // As of the last scan. Nothing if the files do not tell.
  virtual std::optional<bool> is_alive() const { return std::nullopt; }
  virtual std::string schema_hash() const { return {}; }
  // The files of a copy of the process, as it stands.
  virtual Result<> for_each_file(const FileVisitor& visit) = 0;
};

std::unique_ptr<StoredLanes> lanes_of_format_1(const TraceFiles& files, const std::filesystem::path& folder);
std::unique_ptr<StoredLanes> lanes_of_format_2(const TraceFiles& files, const std::filesystem::path& folder);

// The records of a lane that holds no calls: definitions, scans or GPU work.
class RecordReader {
 public:
  explicit RecordReader(std::unique_ptr<LaneSource> source) : source_(std::move(source)) {}

  // It lives until the next is asked for.
  std::optional<Record> next(bool may_grow) {
    while (place_ >= block_.calls.size()) {
      auto piece = source_->next(may_grow);
      if (!piece) return std::nullopt;
      block_ = std::move(piece->block);
      place_ = piece->given;
    }
    const size_t place = place_++;
    const uint64_t ticks = place < block_.stretches.size() ? block_.stretches[place].start : 0;
    return Record{RecordKind::definition, ticks, block_.whole_body(block_.calls[place])};
  }
  LaneSource& source() { return *source_; }

 private:
  std::unique_ptr<LaneSource> source_;
  Block block_;
  size_t place_ = 0;
};

}  // namespace cudump
