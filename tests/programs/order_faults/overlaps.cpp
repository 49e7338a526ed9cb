// Which pieces of work conflict when nothing orders them.
#include "order_faults/scene.h"

namespace cudump {
namespace {

constexpr size_t size = Scene::size;

void write_rows(Scene& s, CUstream stream, size_t offset, size_t pitch, size_t width, size_t rows) {
  check(cuMemsetD2D8Async(s.data + offset, pitch, 1, width, rows, stream));
}

// From the pinned buffer into `data`, taken as layers of 8 rows of 64 bytes.
void write_box(Scene& s, CUstream stream, size_t first_row, size_t rows) {
  CUDA_MEMCPY3D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = s.pinned;
  copy.dstMemoryType = CU_MEMORYTYPE_DEVICE, copy.dstDevice = s.data, copy.dstY = first_row;
  copy.srcPitch = copy.dstPitch = copy.WidthInBytes = 64;
  copy.srcHeight = copy.dstHeight = 8;
  copy.Height = rows, copy.Depth = 4;
  check(cuMemcpy3DAsync(&copy, stream));
}

// 32 rows of 32 bytes.
void write_tile(Scene& s, CUstream stream, CUarray array, size_t x, size_t y) {
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = s.pinned;
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY, copy.dstArray = array, copy.dstXInBytes = x, copy.dstY = y;
  copy.srcPitch = copy.WidthInBytes = copy.Height = 32;
  check(cuMemcpy2DAsync(&copy, stream));
}

}  // namespace

std::vector<Case> overlap_cases() {
  return {
      {"write-write", "race",
       [](Scene& s) {
         s.write(s.a);
         s.write(s.bad ? s.b : s.a);
       }},
      {"write-read", "race",
       [](Scene& s) {
         s.bad ? s.write(s.a) : s.read(s.a);
         s.read(s.b);
       }},
      {"read-write", "race",
       [](Scene& s) {
         s.read(s.a);
         s.bad ? s.write(s.b) : s.read(s.b);
       }},
      {"last-byte", "race",
       [](Scene& s) {
         s.write(s.a, 100, 100);
         s.write(s.b, s.bad ? 199 : 200, 100);
       }},
      {"first-byte", "race",
       [](Scene& s) {
         s.write(s.a, 100, 100);
         s.read(s.b, 0, s.bad ? 101 : 100);
       }},
      {"wide-elements", "race",
       [](Scene& s) {
         check(cuMemsetD32Async(s.data, 1, 25, s.a));
         s.write(s.b, s.bad ? 99 : 100, 1);
       }},
      {"no-bytes", "race",
       [](Scene& s) {
         s.write(s.a);
         s.write(s.b, 100, s.bad ? 1 : 0);
       }},
      {"write-behind-later-read", "race",
       [](Scene& s) {
         s.write(s.a, 0, 100);
         s.read(s.a);
         s.read(s.b, s.bad ? 99 : 100, 100);
       }},
      {"one-of-two-readers", "race",
       [](Scene& s) {
         CUstream writer = s.new_stream();
         s.read(s.a);
         s.read(s.b);
         s.order(s.b, writer);
         if (s.good) s.order(s.a, writer);
         s.write(writer);
       }},
      {"partly-written-again", "race",
       [](Scene& s) {
         s.write(s.a);
         s.order(s.a, s.b);
         s.write(s.a, 100, 100);
         s.read(s.b, 0, 100);
         s.read(s.b, s.bad ? 199 : 200, 100);
       }},
      {"interleaved-rows", "race",
       [](Scene& s) {
         write_rows(s, s.a, 0, 512, s.bad ? 257 : 256, 8);
         write_rows(s, s.b, 256, 512, 256, 8);
       }},
      {"unlike-pitches", "race",
       [](Scene& s) {
         write_rows(s, s.a, 0, 512, 16, 8);
         // Its rows come 32 bytes nearer to the others each time, and the last one ends where one of those starts.
         write_rows(s, s.b, 384, 544, s.bad ? 33 : 32, 4);
       }},
      {"gap-between-rows", "race",
       [](Scene& s) {
         write_rows(s, s.a, 0, 512, 100, 8);
         s.read(s.b, 512 + 100, s.bad ? 413 : 412);
       }},
      {"interleaved-layers", "race",
       [](Scene& s) {
         write_box(s, s.a, 0, s.bad ? 5 : 4);
         write_box(s, s.b, 4, 4);
       }},
      {"array-columns", "race",
       [](Scene& s) {
         CUarray array = s.new_array();
         write_tile(s, s.a, array, 0, 0);
         write_tile(s, s.b, array, s.bad ? 28 : 32, 0);
       }},
      {"array-rows", "race",
       [](Scene& s) {
         CUarray array = s.new_array();
         write_tile(s, s.a, array, 0, 0);
         write_tile(s, s.b, array, 0, s.bad ? 31 : 32);
       }},
      {"two-arrays", "race",
       [](Scene& s) {
         CUarray first = s.new_array(), second = s.new_array();
         write_tile(s, s.a, first, 0, 0);
         write_tile(s, s.b, s.bad ? first : second, 0, 0);
       }},
      {"pinned-destination", "race",
       [](Scene& s) {
         check(cuMemcpyDtoHAsync(s.pinned, s.data, s.bad ? 101 : 100, s.a));
         check(cuMemcpyDtoHAsync(s.pinned + 100, s.data, 100, s.b));
       }},
      {"pinned-staging", "race",
       [](Scene& s) {
         check(cuMemcpyDtoHAsync(s.pinned, s.data, size, s.a));
         if (s.good) s.order(s.a, s.b);
         check(cuMemcpyHtoDAsync(s.other, s.pinned, size, s.b));
       }},
      {"pinned-by-unified-address", "race",
       [](Scene& s) {
         check(cuMemcpyHtoDAsync(s.data, s.pinned, 100, s.a));
         check(cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(s.pinned) + (s.bad ? 99 : 100), s.other, 100, s.b));
       }},
      {"kernel-then-copy", "possible-race",
       [](Scene& s) {
         s.fill(s.a, s.data);
         if (s.good) s.order(s.a, s.b);
         s.read(s.b);
       }},
      {"memset-then-kernel", "possible-race",
       [](Scene& s) {
         s.write(s.a, 0, s.bad ? 129 : 128);
         s.fill(s.b, s.data + 128);
       }},
      {"two-kernels", "possible-race",
       [](Scene& s) {
         s.fill(s.a, s.data);
         s.fill(s.b, s.bad ? s.data : s.other);
       }},
  };
}

}  // namespace cudump
