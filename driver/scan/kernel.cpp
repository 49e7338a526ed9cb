// Reads each tensor of a ScanJob once, and fills in its ScanSums. sim/kernels/scan.cpp says the same in C++.
#include "driver/scan/kernel.h"

#include <fmt/format.h>

#include <cstddef>

#include "driver/scan/job.h"
#include "trace/format/scan.h"

namespace cudump::scans {

namespace {

static_assert(sizeof(ScanJob) == 1168 && sizeof(ScanJob::Item) == 48 && offsetof(ScanSums, is_done) == 52);

// The driver's compiler does not inline functions, so these pieces are spelt out. {0} is the number of a word.

// Clears the bytes beyond the tensor's end.
constexpr std::string_view cut = R"(
  mad.lo.s32 spare, {0}, -4, left;
  max.s32 spare, spare, 0;
  shl.b32 spare, spare, 3;
  shl.b32 spare, 0xffffffff, spare;
  not.b32 spare, spare;
  and.b32 word{0}, word{0}, spare;)";

// Sets bit 15 or 31 of the flags if either half may be an oddity.
constexpr std::string_view sift = R"(
  shr.u32 spare, word{0}, 1;
  lop3.b32 spare, spare, word{0}, 0x1f, 0x28;  // (a ^ b) & c
  lop3.b32 spare, word{0}, 0x7c007c00, spare, 0xae;  // (~a & b) | c
  sub.u32 spare, spare, 0x00010001;
  or.b32 flags, flags, spare;)";

constexpr std::string_view hash = R"(
  lop3.b32 factor{0}, key, {0} * 0x243f6a88 + 0x13198a2e, 1, 0xbe;  // (a ^ b) | c
  mad.wide.u32 hash, word{0}, factor{0}, hash;)";

constexpr std::string_view keep = R"(
  setp.eq.u32 test, old{0}, word{0};
  @test mad.wide.u32 kept, word{0}, factor{0}, kept;)";

// Adds `half` to {0}, where three counts of 21 bits lie: NaN, infinity and negative infinity. {1} and {2} are the
// upper bits of those as doubles.
constexpr std::string_view count_half = R"(
  and.b32 spare, half, 0x7fff;
  setp.eq.u32 is_nan, half, 0x7fff;
  setp.eq.or.u32 is_nan, spare, 0x7fc0, is_nan;
  setp.eq.or.u32 is_nan, spare, 0x7e00, is_nan;
  setp.eq.or.u32 is_nan, spare, {1}, is_nan;
  setp.eq.u32 is_infinite, spare, 0x7f80;
  setp.eq.or.u32 is_infinite, spare, 0x7c00, is_infinite;
  setp.eq.or.u32 is_infinite, spare, {2}, is_infinite;
  setp.eq.u32 test, spare, half;
  selp.b64 wide, 0x200000, 0x40000000000, test;
  @is_nan add.u64 {0}, {0}, 1;
  @is_infinite add.u64 {0}, {0}, wide;)";

// Adds the lowest count of {0} to the block's at the offset {1}.
constexpr std::string_view add_count = R"(
  cvt.u32.u64 spare, {0};
  and.b32 spare, spare, 0x1fffff;
  setp.ne.u32 test, spare, 0;
  @test red.shared.add.u32 [in_block+{1}], spare;
  shr.u64 {0}, {0}, 21;)";

constexpr std::string_view shuffle = R"(
  mov.b64 {{old0, old1}}, {0};
  shfl.sync.bfly.b32 old0, old0, key, 31, 0xffffffff;
  shfl.sync.bfly.b32 old1, old1, key, 31, 0xffffffff;
  mov.b64 wide, {{old0, old1}};
  add.u64 {0}, {0}, wide;)";

constexpr std::string_view whole = R"(
.version 7.0
.target sm_52
.address_size 64

// The block's own ScanSums.
.shared .align 8 .b8 in_block[64];

.visible .entry cudump_scan(.param .align 8 .b8 job[1168]) .maxntid 256 {{
  .reg .b32 thread, block, first_block, blocks, slot, saves, region, key, spare, flags, left, word<4>, old<4>, factor<4>, half;
  .reg .b64 item, address, size, tail, saved, offset, stride, at, hash, kept, doubles, floats, halves, sums, wide;
  .reg .pred test, is_address, in_tail, is_nan, is_infinite;

  mov.u32 thread, %tid.x;
  mov.u32 block, %ctaid.x;
  mov.u64 item, job;
  sub.u64 item, item, 32;
find_item:
  add.u64 item, item, 48;
  ld.param.u32 first_block, [item+36];
  ld.param.u32 blocks, [item+40];
  sub.u32 spare, block, first_block;
  setp.ge.u32 test, spare, blocks;
  @test bra.uni find_item;
  ld.param.u64 address, [item];
  ld.param.u64 size, [item+8];
  ld.param.u64 tail, [item+16];
  ld.param.u64 saved, [item+24];
  ld.param.u32 slot, [item+32];
  ld.param.u32 saves, [item+44];
  mad.lo.u32 spare, spare, 256, thread;
  mul.wide.u32 offset, spare, 16;
  mul.wide.u32 stride, blocks, 4096;
  // Eight bytes that start as the tensor's own address does are a pointer, and count as zero.
  shr.u64 wide, address, 40;
  cvt.u32.u64 region, wide;
  setp.eq.u32 test, region, 0;
  @test mov.u32 region, 0xffffffff;

  setp.lt.u32 test, thread, 16;
  mov.u32 spare, in_block;
  mad.lo.u32 spare, thread, 4, spare;
  @test st.shared.u32 [spare], 0;
  bar.sync 0;
  mov.b64 hash, 0;
  mov.b64 kept, 0;
  mov.b64 doubles, 0;
  mov.b64 floats, 0;
  mov.b64 halves, 0;

next_words:
  setp.ge.u64 test, offset, size;
  @test bra gather;
  add.u64 at, address, offset;
  ld.global.v4.u32 {{word0, word1, word2, word3}}, [at];
  sub.u64 wide, size, offset;
  setp.ge.u64 test, wide, 16;
  @test bra whole;
  cvt.u32.u64 left, wide;
{cut}
whole:
  mov.b32 flags, 0;
{sift}
  and.b32 flags, flags, 0x80008000;
  setp.eq.u32 test, flags, 0;
  @test bra counted;
{count}
counted:
  shr.u32 spare, word1, 8;
  setp.eq.u32 is_address, spare, region;
  @is_address mov.b32 word0, 0;
  @is_address mov.b32 word1, 0;
  shr.u32 spare, word3, 8;
  setp.eq.u32 is_address, spare, region;
  @is_address mov.b32 word2, 0;
  @is_address mov.b32 word3, 0;
  shr.u64 wide, offset, 4;
  cvt.u32.u64 key, wide;
  mul.lo.u32 key, key, 0x9e3779b1;
  shr.u32 spare, key, 15;
  xor.b32 key, key, spare;
  mul.lo.u32 key, key, 0x85ebca6b;
{hash}

  setp.ge.u64 in_tail, offset, tail;
  @!in_tail bra step;
  sub.u64 at, offset, tail;
  add.u64 at, at, saved;
  setp.ne.u32 test, saves, 0;
  @test st.global.v4.u32 [at], {{word0, word1, word2, word3}};
  @test bra step;
  ld.global.v4.u32 {{old0, old1, old2, old3}}, [at];
{keep}
step:
  add.u64 offset, offset, stride;
  bra next_words;

gather:
{add_counts}
  bar.warp.sync 0xffffffff;
  mov.u32 key, 16;
over_warp:
{shuffle}
  shr.u32 key, key, 1;
  setp.ne.u32 test, key, 0;
  @test bra.uni over_warp;
  and.b32 spare, thread, 31;
  setp.eq.u32 test, spare, 0;
  @test red.shared.add.u64 [in_block], hash;
  @test red.shared.add.u64 [in_block+8], kept;
  bar.sync 0;

  // One thread adds the block's sums to the tensor's. That of the last block hands them to the host.
  setp.ne.u32 test, thread, 0;
  @test ret;
  ld.param.u64 sums, [job];
  mul.wide.u32 stride, slot, 64;
  add.u64 sums, sums, stride;
  mov.u64 offset, 0;
  mov.u32 spare, in_block;
add_to_tensor:
  ld.shared.u64 wide, [spare];
  add.u64 at, sums, offset;
  setp.ne.u64 test, wide, 0;
  @test red.global.add.u64 [at], wide;
  add.u32 spare, spare, 8;
  add.u64 offset, offset, 8;
  setp.lt.u64 test, offset, 56;
  @test bra add_to_tensor;
  membar.gl;
  atom.global.add.u32 spare, [sums+56], 1;
  add.u32 spare, spare, 1;
  setp.ne.u32 test, spare, blocks;
  @test ret;
  membar.gl;
  ld.param.u64 at, [job+8];
  add.u64 at, at, stride;
  ld.volatile.global.v2.u64 {{hash, kept}}, [sums];
  ld.volatile.global.v2.u64 {{doubles, floats}}, [sums+16];
  ld.volatile.global.v2.u64 {{halves, wide}}, [sums+32];
  ld.volatile.global.u32 spare, [sums+48];
  st.global.v2.u64 [at], {{hash, kept}};
  st.global.v2.u64 [at+16], {{doubles, floats}};
  st.global.v2.u64 [at+32], {{halves, wide}};
  mov.b64 wide, 0;
  st.global.v2.u64 [sums], {{wide, wide}};
  st.global.v2.u64 [sums+16], {{wide, wide}};
  st.global.v2.u64 [sums+32], {{wide, wide}};
  st.global.v2.u64 [sums+48], {{wide, wide}};
  membar.sys;
  mov.b32 flags, 1;
  st.volatile.global.v2.u32 [at+48], {{spare, flags}};
  ret;
}}
)";

constexpr int words = 4;

std::string for_each_word(std::string_view piece) {
  std::string text;
  for (int word = 0; word < words; ++word) text += fmt::format(fmt::runtime(piece), word);
  return text;
}

std::string count_words() {
  std::string text;
  for (int word = 0; word < words; ++word) {
    text += fmt::format("\n  shr.u32 half, word{}, 16;", word);
    text += fmt::format(count_half, word % 2 == 0 ? "floats" : "doubles", "0x7ff8", "0x7ff0");
    text += fmt::format("\n  and.b32 half, word{}, 0xffff;", word);
    text += fmt::format(count_half, "halves", "0x7fc0", "0x7f80");
  }
  return text;
}

std::string add_counts() {
  std::string text;
  size_t offset = offsetof(ScanSums, counts);
  for (const char* place : {"doubles", "floats", "halves"})
    for (int oddity = 0; oddity < ScanSums::oddities; ++oddity, offset += sizeof(uint32_t))
      text += fmt::format(add_count, place, offset);
  return text;
}

}  // namespace

std::string kernel_ptx() {
  return fmt::format(fmt::runtime(whole), fmt::arg("cut", for_each_word(cut)), fmt::arg("sift", for_each_word(sift)),
                     fmt::arg("count", count_words()), fmt::arg("hash", for_each_word(hash)),
                     fmt::arg("keep", for_each_word(keep)), fmt::arg("add_counts", add_counts()),
                     fmt::arg("shuffle", fmt::format(shuffle, "hash") + fmt::format(shuffle, "kept")));
}

}  // namespace cudump::scans
