// Data that was never written, calls that fail, and faults inside kernels.
#include "cases.h"
#include "kernels.h"

namespace cudump {
namespace {

void download(CUdeviceptr from, size_t bytes = size) { attempt(cuMemcpyDtoH(host(), from, bytes)); }

// The twin reads just the rows that were written, and the faulty form a byte of the padding after each.
void read_rows(size_t bad) {
  constexpr size_t width = 60;
  constexpr size_t rows = 4;
  const Pitched source(width, rows);
  check(cuMemsetD2D8(source, source.pitch, 1, width, rows));
  CUDA_MEMCPY2D rectangle{};
  rectangle.srcMemoryType = CU_MEMORYTYPE_DEVICE;
  rectangle.srcDevice = source;
  rectangle.srcPitch = source.pitch;
  rectangle.dstMemoryType = CU_MEMORYTYPE_HOST;
  rectangle.dstHost = host();
  rectangle.dstPitch = rectangle.WidthInBytes = width + bad;
  rectangle.Height = rows;
  attempt(cuMemcpy2D(&rectangle));
}

// The kernel finds its output in a table. The trace cannot tell that this points to another buffer than the one read.
void read_after_indirect_write(size_t bad) {
  const Module module;
  const Unwritten result, other, table;
  const CUdeviceptr entry = other;
  check(cuMemcpyHtoD(table, &entry, sizeof entry));
  check(launch(module[follow], words, nullptr, CUdeviceptr{table}));
  if (!bad) check(cuMemsetD8(result, 0, size));
  download(result);
}

// In the cases with a sticky error the only cuCtxSynchronize is the call that meets it, so that a test on the
// simulator can inject it there. The last kernel writes to an address that is never mapped.
void illegal_address(size_t bad, bool in_graph) {
  const Module module;
  CUfunction earlier = module[mirror], innocent = module[ignore], guilty = module[fill];
  const Buffer buffer;
  const Stream stream;
  const CUdeviceptr out = bad ? 0x1000 : CUdeviceptr{buffer};
  const auto suspects = [&] {
    check(launch(innocent, 1, stream, 0ULL));
    attempt(launch(guilty, words, stream, out, words));
  };
  check(launch(earlier, 64, stream, CUdeviceptr{buffer}, 1U));
  check(cuStreamSynchronize(stream));
  if (in_graph) {
    const Graph graph(stream, suspects);
    const Executable executable(graph);
    attempt(cuGraphLaunch(executable, stream));
    attempt(cuCtxSynchronize());
  } else {
    suspects();
    attempt(cuCtxSynchronize());
  }
}

void poll(size_t /*bad*/) {
  const Module module;
  const Stream stream;
  const Event event;
  check(launch(module[ignore], 1, stream, 0ULL));
  check(cuEventRecord(event, stream));
  while (cuEventQuery(event) == CUDA_ERROR_NOT_READY) continue;
  while (cuStreamQuery(stream) == CUDA_ERROR_NOT_READY) continue;
}

template <class... Parameters>
void run_kernel(const char* name, unsigned threads, Parameters... parameters) {
  const Module module;
  if (attempt(launch(module[name], threads, nullptr, parameters...))) attempt(cuCtxSynchronize());
}

}  // namespace

Cases work_cases() {
  return {
      {"never-written", "unwritten-copy",
       [](size_t bad) {
         const Unwritten buffer;
         if (!bad) check(cuMemcpyHtoD(buffer, host(), size));
         download(buffer);
       }},
      {"one-byte-unwritten", "unwritten-copy",
       [](size_t bad) {
         const Unwritten buffer;
         check(cuMemsetD8(buffer, 0, size / 2));
         check(cuMemcpyHtoD(buffer + (size / 2) + bad, host(), (size / 2) - bad));
         download(buffer);
       }},
      {"kernel-wrote-another", "unwritten-copy",
       [](size_t bad) {
         const Unwritten result, other;
         run_kernel(fill, words, CUdeviceptr{bad ? other : result}, words);
         download(result);
       }},
      {"padding-unwritten", "unwritten-copy", read_rows},
      {"graph-never-launched", "unwritten-copy",
       [](size_t bad) {
         const Unwritten buffer;
         const Graph graph;
         check(add_memset(graph, {buffer, 0, 0, 4, words, 1}));
         if (!bad) Executable(graph).run();
         download(buffer);
       }},
      {"unwritten-stream-ordered", "unwritten-copy",
       [](size_t bad) {
         const Memory memory = stream_ordered.allocate();
         check(cuMemsetD8(memory.address, 0, size - bad));
         attempt(cuMemcpyDtoD(Buffer(), memory.address, size));
         memory.end();
       }},
      {"written-without-a-call", "-",
       [](size_t) {
         for (const Allocator& allocator : {managed, global}) {
           const Memory memory = allocator.allocate();
           download(memory.address);
           memory.end();
         }
       }},
      {"unwritten-after-indirect-kernel", "possibly-unwritten-copy", read_after_indirect_write},

      {"allocate-nothing", "failed-call",
       [](size_t bad) {
         CUdeviceptr address = 0;
         if (attempt(cuMemAlloc(&address, 1 - bad))) check(cuMemFree(address));
       }},
      {"block-too-large", "failed-call", [](size_t bad) { run_kernel(ignore, 1024 + bad, 0ULL); }},
      {"not-ready", "-", poll},
      {"no-context-and-no-retry", "failed-call",
       [](size_t bad) {
         CUcontext context = nullptr;
         CUdeviceptr address = 0;
         check(cuCtxPopCurrent(&context));
         require(cuMemAlloc(&address, size) == CUDA_ERROR_INVALID_CONTEXT);
         check(cuCtxPushCurrent(context));
         if (bad != 0) return;
         check(cuMemAlloc(&address, size));
         check(cuMemFree(address));
       }},

      {"illegal-address", "sticky-error", [](size_t bad) { illegal_address(bad, false); }},
      {"illegal-address-in-graph", "sticky-error", [](size_t bad) { illegal_address(bad, true); }},

      {"in-kernel-out-of-bounds", "-",
       [](size_t bad) { run_kernel(fill, words + 1, CUdeviceptr{Buffer()}, static_cast<unsigned>(words + bad)); }},
      {"in-kernel-unwritten-read", "-",
       [](size_t bad) {
         const Unwritten in, out;
         check(cuMemsetD32(in, 0, words - bad));
         run_kernel(copy, words, CUdeviceptr{out}, CUdeviceptr{in});
       }},
      {"in-kernel-shared-race", "-",
       [](size_t bad) { run_kernel(mirror, 64, CUdeviceptr{Buffer()}, static_cast<unsigned>(1 - bad)); }},
  };
}

}  // namespace cudump
