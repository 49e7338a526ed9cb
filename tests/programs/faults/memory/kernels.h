// The names are mangled, which tells pointers from integers.
#pragma once

namespace cudump {

// fill(unsigned* out, unsigned count): each of the first `count` threads writes its word.
constexpr const char* fill = "_Z4fillPjj";
// copy(unsigned* out, const unsigned* in)
constexpr const char* copy = "_Z4copyPjPKj";
// follow(unsigned** table): writes to the buffer that the table points to.
constexpr const char* follow = "_Z6followPPj";
// ignore(unsigned long long number)
constexpr const char* ignore = "_Z6ignorey";
// mirror(unsigned* out, unsigned barrier): 64 threads swap words through shared memory.
constexpr const char* mirror = "_Z6mirrorPjj";

constexpr const char* kernels_ptx = R"(.version 7.0
.target sm_75
.address_size 64

.visible .global .align 4 .b8 table[1000];

.visible .entry _Z4fillPjj(.param .u64 out, .param .u32 count) {
  .reg .pred %spare;
  .reg .u32 %thread, %count;
  .reg .u64 %out;
  mov.u32 %thread, %tid.x;
  ld.param.u32 %count, [count];
  setp.ge.u32 %spare, %thread, %count;
  @%spare ret;
  ld.param.u64 %out, [out];
  mad.wide.u32 %out, %thread, 4, %out;
  st.global.u32 [%out], %thread;
  ret;
}

.visible .entry _Z4copyPjPKj(.param .u64 out, .param .u64 in) {
  .reg .u32 %thread, %word;
  .reg .u64 %out, %in;
  mov.u32 %thread, %tid.x;
  ld.param.u64 %out, [out];
  ld.param.u64 %in, [in];
  mad.wide.u32 %out, %thread, 4, %out;
  mad.wide.u32 %in, %thread, 4, %in;
  ld.global.u32 %word, [%in];
  st.global.u32 [%out], %word;
  ret;
}

.visible .entry _Z6followPPj(.param .u64 pointers) {
  .reg .u32 %thread;
  .reg .u64 %out;
  mov.u32 %thread, %tid.x;
  ld.param.u64 %out, [pointers];
  ld.global.u64 %out, [%out];
  mad.wide.u32 %out, %thread, 4, %out;
  st.global.u32 [%out], %thread;
  ret;
}

.visible .entry _Z6ignorey(.param .u64 number) {
  ret;
}

.visible .entry _Z6mirrorPjj(.param .u64 out, .param .u32 barrier) {
  .shared .align 4 .b8 slots[256];
  .reg .pred %wait;
  .reg .u32 %thread, %word, %slots, %slot;
  .reg .u64 %out;
  mov.u32 %thread, %tid.x;
  mov.u32 %slots, slots;
  mad.lo.u32 %slot, %thread, 4, %slots;
  st.shared.u32 [%slot], %thread;
  ld.param.u32 %word, [barrier];
  setp.ne.u32 %wait, %word, 0;
  @%wait bar.sync 0;
  xor.b32 %word, %thread, 63;
  mad.lo.u32 %slot, %word, 4, %slots;
  ld.shared.u32 %word, [%slot];
  ld.param.u64 %out, [out];
  mad.wide.u32 %out, %thread, 4, %out;
  st.global.u32 [%out], %word;
  ret;
}
)";

}  // namespace cudump
