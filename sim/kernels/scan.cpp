// What driver/scan/kernel.cpp does on a GPU.
#include "trace/format/scan.h"

#include <cstring>

#include "base/numbers.h"
#include "driver/scan/job.h"
#include "sim/driver.h"

namespace cudump::sim {
namespace {

using Words = std::array<uint32_t, 4>;

void count(uint32_t half, ScanSums::Place place, ScanSums& sums) {
  const uint32_t size = half & 0x7fff;
  const bool may_be_double = place != ScanSums::of_half;
  if (half == 0x7fff || size == 0x7fc0 || size == 0x7e00 || (may_be_double && size == 0x7ff8))
    ++sums.counts[place][ScanSums::nan];
  if (size == 0x7f80 || size == 0x7c00 || (may_be_double && size == 0x7ff0))
    ++sums.counts[place][size == half ? ScanSums::infinity : ScanSums::negative_infinity];
}

uint64_t factor_of(uint64_t offset, uint32_t word) {
  uint32_t key = static_cast<uint32_t>(offset / sizeof(Words)) * 0x9e3779b1;
  key = (key ^ key >> 15) * 0x85ebca6b;
  return (key ^ (word * 0x243f6a88 + 0x13198a2e)) | 1;
}

void add_words(const ScanJob::Item& item, uint64_t offset, ScanSums& sums) {
  Words words{};
  std::memcpy(words.data(), bytes_at(item.address + offset), std::min<uint64_t>(sizeof words, item.size - offset));
  for (uint32_t at = 0; at < words.size(); ++at) {
    count(words[at] >> 16, at % 2 == 0 ? ScanSums::of_float : ScanSums::of_double, sums);
    count(words[at] & 0xffff, ScanSums::of_half, sums);
  }
  const uint64_t region = item.address >> 40;
  for (uint32_t at = 0; at < words.size(); at += 2)
    if (region != 0 && words[at + 1] >> 8 == region) words[at] = words[at + 1] = 0;
  for (uint32_t at = 0; at < words.size(); ++at) sums.hash += words[at] * factor_of(offset, at);
  if (offset < item.tail) return;
  char* const saved = bytes_at(item.saved + offset - item.tail);
  if (item.saves != 0) std::memcpy(saved, words.data(), sizeof words);
  for (uint32_t at = 0; item.saves == 0 && at < words.size(); ++at)
    if (cudump::load<uint32_t>(saved + sizeof at * at) == words[at])
      sums.hash_of_kept += words[at] * factor_of(offset, at);
}

}  // namespace

void scan(const HostLaunch& launch) {
  const auto job = cudump::load<ScanJob>(static_cast<const char*>(launch.parameters[0]));
  for (const ScanJob::Item& item : job.items) {
    if (item.blocks == 0) return;
    ScanSums sums{};
    for (uint64_t offset = 0; offset < item.size; offset += sizeof(Words)) add_words(item, offset, sums);
    sums.is_done = 1;
    std::memcpy(bytes_at(job.results + uint64_t{item.slot} * ScanJob::slot_size), &sums, sizeof sums);
  }
}

}  // namespace cudump::sim
