// Finds each block of a process: packed in a segment, or still a chunk of its buffer.
#pragma once

#include <deque>

#include "trace/read/lanes.h"

namespace cudump::format_2 {

class BlockStore final : public StoredLanes {
 public:
  struct Packed {
    BlockHeader header;
    const std::string* segment;
    uint64_t offset;  // of the header
  };

  struct CopiedChunk {
    std::string records;
    bool is_open;
  };

  BlockStore(const TraceFiles& files, std::filesystem::path folder) : files_(files), folder_(std::move(folder)) {}

  std::vector<Gap> scan() override;
  std::vector<uint32_t> numbers() const override;
  std::unique_ptr<LaneSource> open(uint32_t lane) override;
  bool is_indexed() const override { return true; }
  std::optional<bool> is_alive() const override { return is_alive_; }
  std::string schema_hash() const override { return schema_hash_; }
  Result<> for_each_file(const FileVisitor& visit) override;

  // The number behind the lane's last block.
  uint32_t end_of(uint32_t lane) const;
  // The number of the lane's first block from this one on that is there.
  uint32_t next_present(BlockName name) const;
  const Packed* find_packed(BlockName name) const;
  // With its header.
  Result<FileBytes> read(const Packed& block);
  // Nothing if no chunk has the name, or none has it any more.
  std::optional<CopiedChunk> copy_chunk(BlockName name) const;
  // It is open, and holds no more than this.
  bool is_unchanged(BlockName name, size_t used) const;

  bool may_change() const { return has_buffer_ && files_.may_grow() && is_alive_ != false; }
  bool has_faults() const { return !faults_.empty(); }
  bool lacks_segments() const;
  std::string name() const;
  std::string name_of(const std::string& file) const;

 private:
  struct Segment {
    uint64_t scanned = 0;
    bool is_done = false;
  };

  Result<FileBytes> read_archived(const Packed& block, size_t size);
  void scan_buffer();
  void scan_segment(const std::string& file, Segment& segment);
  bool read_index(const std::string& file, std::string_view bytes);
  void add(const IndexEntry& entry, const std::string& file, std::string_view bytes);
  void note_end(BlockName next);
  void report(Gap::Cause cause, const std::string& file, std::string_view what);

  const TraceFiles& files_;
  std::filesystem::path folder_;
  std::string schema_hash_;
  std::map<std::string, Segment> segments_;
  std::map<BlockName, Packed> packed_;
  std::map<uint32_t, uint32_t> ends_;  // by lane
  FileBytes buffer_;
  std::multimap<BlockName, const Chunk*> chunks_;
  bool has_buffer_ = false, has_end_ = false;
  std::optional<bool> is_alive_;
  std::vector<Gap> faults_;
  // An archive unpacks a whole file for each reading.
  std::deque<std::pair<const std::string*, FileBytes>> recent_;
};

}  // namespace cudump::format_2
