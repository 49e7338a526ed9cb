// Copies and memsets with a wrong range. Each is off by one byte, element, row or layer, and its twin fits exactly.
#include "cases.h"

namespace cudump {
namespace {

// Three layers of four rows, of which the last ends with the buffer.
constexpr size_t width = 60;
constexpr size_t pitch = 64;
constexpr size_t rows = 4;
constexpr size_t layers = 3;
constexpr size_t rows_bytes = (pitch * (rows - 1)) + width;
constexpr size_t layers_bytes = (pitch * rows * (layers - 1)) + rows_bytes;

void copy_to_array(CUarray array, std::array<size_t, 3> at, std::array<size_t, 3> extent) {
  CUDA_MEMCPY3D box = upload_layers(0, 0, 0, extent);
  box.dstMemoryType = CU_MEMORYTYPE_ARRAY;
  box.dstArray = array;
  box.dstXInBytes = at[0];
  box.dstY = at[1];
  box.dstZ = at[2];
  attempt(cuMemcpy3D(&box));
}

void copy_rows(CUDA_MEMCPY2D rectangle, size_t x = 0, size_t y = 0) {
  rectangle.dstXInBytes = x;
  rectangle.dstY = y;
  attempt(cuMemcpy2D(&rectangle));
}

void copy_layers(CUDA_MEMCPY3D box, size_t y = 0, size_t z = 0) {
  box.dstY = y;
  box.dstZ = z;
  attempt(cuMemcpy3D(&box));
}

// Runs `copy` with a buffer of another context.
void with_peer(size_t bytes, const std::function<void(CUdeviceptr, CUcontext)>& copy) {
  const Context other;
  const Buffer theirs(bytes);
  check(cuCtxSynchronize());
  Context::leave();
  copy(theirs, other);
  check(cuCtxSynchronize());
  check(cuCtxPushCurrent(other));
}

void peer_layers(size_t bad) {
  const Buffer ours(layers_bytes + 1);
  with_peer(layers_bytes - bad, [&](CUdeviceptr theirs, CUcontext other) {
    CUDA_MEMCPY3D_PEER box{};
    box.srcMemoryType = box.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    box.srcDevice = theirs;
    box.srcContext = other;
    box.dstDevice = ours;
    box.dstContext = current_context();
    box.srcPitch = box.dstPitch = pitch;
    box.srcHeight = box.dstHeight = box.Height = rows;
    box.WidthInBytes = width;
    box.Depth = layers;
    attempt(cuMemcpy3DPeer(&box));
  });
}

#if CUDA_VERSION >= 13000
void batch(size_t bad) {
  const Buffer source(2 * size), first, second;
  const Stream stream;
  std::array<CUdeviceptr, 2> to{first, second};
  std::array<CUdeviceptr, 2> from{source, source};
  std::array<size_t, 2> sizes{size, size + bad};
  CUmemcpyAttributes attributes{};
  attributes.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
  size_t start = 0;
  attempt(cuMemcpyBatchAsync(to.data(), from.data(), sizes.data(), 2, &attributes, &start, 1, stream));
  attempt(cuStreamSynchronize(stream));
}

void batch_of_layers(size_t bad) {
  const Buffer source, target(layers_bytes - bad);
  const Stream stream;
  CUDA_MEMCPY3D_BATCH_OP box{};
  box.src.type = box.dst.type = CU_MEMCPY_OPERAND_TYPE_POINTER;
  box.src.op.ptr.ptr = source;
  box.dst.op.ptr = {target, pitch, rows, {}};
  box.extent = {width, rows, layers};
  box.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
  attempt(cuMemcpy3DBatchAsync(1, &box, 0, stream));
  attempt(cuStreamSynchronize(stream));
}
#endif

Cases out_of_bounds() {
  const std::string id = "out-of-bounds";
  Cases cases{
      {"upload-past-end", id, [](size_t bad) { attempt(cuMemcpyHtoD(Buffer(), host(), size + bad)); }},
      {"download-past-end", id, [](size_t bad) { attempt(cuMemcpyDtoH(host(), Buffer() + size - 1, 1 + bad)); }},
      {"download-from-end", id, [](size_t bad) { attempt(cuMemcpyDtoH(host(), Buffer() + size - 1 + bad, 1)); }},
      {"upload-before-start", id, [](size_t bad) { attempt(cuMemcpyHtoD(Buffer() - bad, host(), size)); }},
      {"unified-source-past-end", id, [](size_t bad) { attempt(cuMemcpy(Buffer(size + 1), Buffer(), size + bad)); }},
      {"download-past-pinned-end", id,
       [](size_t bad) {
         const Memory memory = pinned.allocate();
         // NOLINTNEXTLINE(performance-no-int-to-ptr)
         attempt(cuMemcpyDtoH(reinterpret_cast<void*>(memory.address), Buffer(size + 1), size + bad));
         memory.end();
       }},
      {"words-past-end", id, [](size_t bad) { attempt(cuMemsetD32(Buffer(), 0, words + bad)); }},
      {"rows-byte-past-end", id,
       [](size_t bad) { copy_rows(upload_rows(Buffer(rows_bytes), pitch, width, rows), bad); }},
      {"pitched-row-past-end", id,
       [](size_t bad) {
         const Pitched target(width, rows);
         copy_rows(upload_rows(target, target.pitch, width, rows - 1), 0, 1 + bad);
       }},
      {"memset-row-past-end", id,
       [](size_t bad) { attempt(cuMemsetD2D16(Buffer(rows_bytes), pitch, 0, width / 2, rows + bad)); }},
      {"layers-byte-past-end", id,
       [](size_t bad) { copy_layers(upload_layers(Buffer(layers_bytes - bad), pitch, rows, {width, rows, layers})); }},
      {"layer-past-end", id,
       [](size_t bad) {
         copy_layers(upload_layers(Buffer(layers_bytes), pitch, rows, {width, rows, 1}), 0, layers - 1 + bad);
       }},
      {"array-past-end", id, [](size_t bad) { attempt(cuMemcpyHtoA(Array(size), 1, host(), size - 1 + bad)); }},
      {"array-column-past-end", id, [](size_t bad) { copy_to_array(Array(width, rows), {bad, 0, 0}, {width, 2, 1}); }},
      {"array-row-past-end", id,
       [](size_t bad) { copy_to_array(Array(width, rows, layers), {0, bad, 0}, {width, rows, 1}); }},
      {"array-layer-past-end", id,
       [](size_t bad) { copy_to_array(Array(width, rows, layers), {0, 0, 1}, {width, rows, layers - 1 + bad}); }},
      {"peer-past-end", id,
       [](size_t bad) {
         const Buffer ours(size + 1);
         with_peer(size, [&](CUdeviceptr theirs, CUcontext other) {
           attempt(cuMemcpyPeer(theirs, other, ours, current_context(), size + bad));
         });
       }},
      {"peer-layers-past-end", id, peer_layers},
#if CUDA_VERSION >= 13000
      {"batch-past-end", id, batch},
      {"batch-layers-past-end", id, batch_of_layers},
#endif
      {"copy-node-past-end", id,
       [](size_t bad) {
         const Buffer target;
         const Graph graph;
         const CUDA_MEMCPY3D box = upload_layers(target, size + bad, 1, {size + bad, 1, 1});
         CUgraphNode node = nullptr;
         if (attempt(cuGraphAddMemcpyNode(&node, graph, nullptr, 0, &box, current_context()))) Executable(graph).run();
       }},
      {"memset-node-past-end", id,
       [](size_t bad) {
         const Buffer target;
         const Graph graph;
         if (attempt(add_memset(graph, {target, 0, 0, 4, words + bad, 1}))) Executable(graph).run();
       }},
      {"captured-copy-past-end", id,
       [](size_t bad) {
         const Buffer source(size + 1), target;
         const Stream stream;
         const Graph graph(stream, [&] { attempt(cuMemcpyDtoDAsync(target, source, size + bad, stream)); });
         if (graph) Executable(graph).run(stream);
       }},
  };
  for (const Allocator& allocator : {pitched, managed, stream_ordered, pool, mapped, global}) {
    cases.push_back({std::string("past-end-of-") + allocator.name, id, [=](size_t bad) {
                       const Memory memory = allocator.allocate();
                       attempt(cuMemsetD8(memory.address, 0, memory.bytes + bad));
                       memory.end();
                     }});
  }
  return cases;
}

}  // namespace

Cases range_cases() {
  Cases cases{
      {"rows-overlap", "small-pitch", [](size_t bad) { copy_rows(upload_rows(Buffer(), width - bad, width, rows)); }},
      {"rows-shifted-over-pitch", "small-pitch",
       [](size_t bad) { copy_rows(upload_rows(Buffer(), pitch, width, rows), pitch - width + bad); }},
      {"memset-rows-overlap", "small-pitch",
       [](size_t bad) { attempt(cuMemsetD2D32(Buffer(), width - (4 * bad), 0, width / 4, rows)); }},
      {"layers-overlap", "small-pitch",
       [](size_t bad) { copy_layers(upload_layers(Buffer(), pitch, rows - bad, {width, rows, layers})); }},
      {"layers-shifted-over-height", "small-pitch",
       [](size_t bad) { copy_layers(upload_layers(Buffer(), pitch, rows, {width, rows - 1, layers}), 1 + bad); }},

      {"odd-address", "misaligned", [](size_t bad) { attempt(cuMemsetD16(Buffer() + 2 - bad, 0, 8)); }},
      {"half-word-address", "misaligned", [](size_t bad) { attempt(cuMemsetD32(Buffer() + 4 - (2 * bad), 0, 8)); }},
      {"half-word-pitch", "misaligned",
       [](size_t bad) { attempt(cuMemsetD2D32(Buffer(), pitch + 4 - (2 * bad), 0, 8, rows)); }},
      {"misaligned-node", "misaligned",
       [](size_t bad) {
         const Buffer target;
         attempt(add_memset(Graph(), {target + 4 - bad, 0, 0, 4, 8, 1}));
       }},

      {"memset-at-null", "null-pointer",
       [](size_t bad) {
         const Buffer target;
         attempt(cuMemsetD8(bad ? 0 : CUdeviceptr{target}, 0, 1));
       }},
      {"upload-from-null", "null-pointer",
       [](size_t bad) { attempt(cuMemcpyHtoD(Buffer(), bad ? nullptr : host(), 1)); }},
      {"rows-to-null", "null-pointer",
       [](size_t bad) {
         const Buffer target;
         copy_rows(upload_rows(bad ? 0 : CUdeviceptr{target}, pitch, width, rows), 4, 1);
       }},
      {"nothing-at-null", "-",
       [](size_t) {
         check(cuMemcpyHtoD(0, nullptr, 0));
         check(cuMemFree(0));
       }},
  };
  const Cases more = out_of_bounds();
  cases.insert(cases.begin(), more.begin(), more.end());
  return cases;
}

}  // namespace cudump
