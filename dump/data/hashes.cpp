#include "dump/data/hashes.h"

#include <xxhash.h>

#include "trace/data/capture.h"

namespace cudump::data {
namespace {

uint64_t term(uint64_t place, uint64_t value) {
  return XXH3_64bits_withSeed(&value, sizeof value, (place + 1) * 0x9e3779b97f4a7c15);
}

// With zeros past the end.
template <class Word>
Word word_at(std::string_view bytes, size_t offset) {
  if (offset >= bytes.size()) return 0;
  if (bytes.size() - offset >= sizeof(Word)) return load<Word>(&bytes[offset]);
  return static_cast<Word>(load_number(&bytes[offset], bytes.size() - offset));
}

uint64_t without_address(uint64_t word, const Unpoint& unpoint) { return may_be_address(word) ? unpoint(word) : word; }

uint32_t changed_bytes(uint32_t before, uint32_t after) {
  uint32_t mask = 0;
  for (uint32_t byte = 0xff; byte != 0; byte <<= 8) mask |= ((before ^ after) & byte) != 0 ? byte : 0;
  return mask;
}

}  // namespace

void Written::add(uint64_t begin, uint64_t end) {
  end = std::min(end, bits_.size() * 256);
  for (uint64_t offset = (begin + 3) / 4 * 4; offset + 4 <= end;) {
    const bool is_whole = offset % 256 == 0 && offset + 256 <= end;
    bits_[offset / 256] |= is_whole ? ~uint64_t{0} : bit(offset);
    offset += is_whole ? 256 : 4;
  }
}

uint64_t hash_contents(std::string_view bytes, uint64_t place, const Written& written, const Unpoint& unpoint) {
  uint64_t sum = 0;
  for (size_t start = 0; start < bytes.size(); start += 256) {
    if (written.has_none_near(start)) continue;
    for (size_t at = start; at < std::min(start + 256, bytes.size()); at += sizeof(uint64_t)) {
      const uint64_t mask = (written.has(at) ? 0xffffffff : 0) | (written.has(at + 4) ? ~uint64_t{0xffffffff} : 0);
      if (const uint64_t word = word_at<uint64_t>(bytes, at) & mask; word != 0)
        sum += term(place + at, without_address(word, unpoint));
    }
  }
  return sum;
}

void Changes::add(std::string_view before, std::string_view after, Written& written, const Unpoint& unpoint) {
  const auto has_changed = [&](size_t at) { return word_at<uint32_t>(before, at) != word_at<uint32_t>(after, at); };
  const auto add_word = [&](size_t at) {
    const auto old_word = word_at<uint32_t>(before, at), word = word_at<uint32_t>(after, at);
    if (word == old_word) return;
    const bool was_written = written.has(at);
    written.add(at);
    // In the other run, the fresh memory may have held that 0 already.
    if (word == 0 && !was_written) return;
    const bool is_inside = has_changed(at - 4) && has_changed(at + 4);
    words += term(at, word);
    trimmed += term(at, is_inside ? word : word & changed_bytes(old_word, word));
    size += 4;
  };

  constexpr size_t block = 1024;
  for (size_t start = 0; start < after.size(); start += block) {
    if (before.substr(start, block) == after.substr(start, block)) continue;
    for (size_t at = start; at < std::min(start + block, after.size()); at += sizeof(uint64_t)) {
      const auto pair = word_at<uint64_t>(after, at);
      if (pair == word_at<uint64_t>(before, at)) continue;
      if (const uint64_t pointer = without_address(pair, unpoint); pointer != pair) {
        written.add(at, at + sizeof pair);
        words += term(at, pointer);
        trimmed += term(at, pointer);
        size += sizeof pair;
      } else {
        add_word(at);
        add_word(at + 4);
      }
    }
  }
}

}  // namespace cudump::data
