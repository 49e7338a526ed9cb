// The file that a running process records into. It is a header and a row of chunks, each of which a lane fills, a
// packer empties, and a lane fills again. See docs/trace-format.md.
#pragma once

#include <array>
#include <atomic>

#include "base/numbers.h"
#include "trace/format/record.h"

namespace cudump {

constexpr std::string_view buffer_magic = "CUDUMPb2";

template <size_t size>
struct FixedText {
  std::array<char, size> letters;

  void set(std::string_view text) { text.copy(letters.data(), size); }
  std::string_view get() const { return {letters.data(), strnlen(letters.data(), size)}; }
};

struct alignas(64) BufferHeader {
  FixedText<8> magic;
  FixedText<32> schema;  // its hash
  FixedText<16> run;     // the token of the `cudump run` that packs for the process
  FixedText<40> boot;    // tells which kernel the process runs on
  uint64_t max_size, last;
  std::atomic<uint64_t> end;       // of the chunks
  std::atomic<uint64_t> reserved;  // the file's size
  std::atomic<uint64_t> wanted;    // the size that a process which can no longer open the file asks `run` for
  std::atomic<uint64_t> closings;  // counts the chunks that have become ready to pack
  std::atomic<uint32_t> segments;  // the number of the next one
  uint8_t is_locked;               // the process holds a lock on the file for as long as it lives
  uint8_t is_copied;               // the process has no shared mapping, and writes each change to the file
};

// A lane is a row of blocks, numbered from 0. Each chunk that it fills becomes one.
struct BlockName {
  uint32_t lane, number;

  auto operator<=>(const BlockName&) const = default;
};

struct alignas(64) Chunk {
  enum class State : uint32_t { free, open, closed, packing };

  alignas(8) std::atomic<BlockName> name;
  std::atomic<State> state;
  uint32_t size;               // with this header
  std::atomic<uint32_t> used;  // by whole records. It is stored last, so a reader or a kill finds no part of one.

  char* records() { return reinterpret_cast<char*>(this + 1); }
  const char* records() const { return reinterpret_cast<const char*>(this + 1); }
  size_t capacity() const { return size - sizeof *this; }
  std::string_view filled() const { return {records(), std::min<size_t>(used, capacity())}; }
};

// Calls `visit` for each chunk in a mapped buffer of `size` bytes. False if they do not lie as the header says.
template <class Visit>
bool for_each_chunk(const BufferHeader& header, size_t size, Visit&& visit) {
  const uint64_t end = header.end;
  auto* const start = reinterpret_cast<char*>(const_cast<BufferHeader*>(&header));
  uint64_t at = sizeof header;
  while (at < end && at + sizeof(Chunk) <= size) {
    auto& chunk = *reinterpret_cast<Chunk*>(start + at);
    const uint32_t length = chunk.size;
    if (length <= sizeof chunk || length % alignof(Chunk) != 0 || length > size - at) break;
    visit(chunk);
    at += length;
  }
  return at >= end;
}

// Records start at multiples of 4. One that repeats is a single word: its kind, and above that byte the place of the
// enter record that it repeats. Every other starts so:
struct RecordHead {
  RecordKind kind;
  uint8_t depth;
  uint16_t function;
  uint32_t size;  // of the body, which follows
  uint64_t ticks;
};
using RepeatRecord = uint32_t;
constexpr size_t farthest_repeated = size_t{1} << 24;

constexpr size_t record_size(size_t body) { return sizeof(RecordHead) + (body + 3) / 4 * 4; }

// The same for all that run on this kernel, in whatever container, until it starts again.
std::string this_boot();
// Nothing if the file's lock cannot tell: from another machine, or on a file system with no locks.
std::optional<bool> is_buffer_in_use(const BufferHeader& header, const std::string& path);

}  // namespace cudump
