// Memory and handles that are used too late, in the wrong place, or never given back.
#include "cases.h"
#include "kernels.h"

namespace cudump {
namespace {

// The faulty form ends the object first, and its twin afterwards.
void use_and_end(size_t bad, const std::function<void()>& use, const std::function<void()>& end) {
  if (bad) end();
  use();
  if (!bad) end();
}

// Small allocations share a page of the GPU. A neighbour keeps it mapped, so a late access goes unnoticed there.
void use_and_free(size_t bad, const Allocator& allocator, const std::function<void(const Memory&)>& use) {
  const Buffer neighbour;
  const Memory memory = allocator.allocate();
  use_and_end(bad, [&] { use(memory); }, [&] { check(memory.free()); });
  memory.clean_up();
}

void launch_and_wait(CUfunction kernel, CUdeviceptr out, unsigned count) {
  if (attempt(launch(kernel, words, nullptr, out, count))) attempt(cuCtxSynchronize());
}

// Leaves the primary context current and empty.
void reset_primary_context() {
  check(cuDevicePrimaryCtxReset(0));
  enter_primary_context();
  check(cuDevicePrimaryCtxRelease(0));
}

// NOLINTNEXTLINE(performance-no-int-to-ptr)
void* pointer_to(const Memory& memory) { return reinterpret_cast<void*>(memory.address); }

Case wrong_free(const std::string& name, const Allocator& allocator, CUresult (*wrongly)(const Memory&)) {
  return {name, "wrong-free", [=](size_t bad) {
            const Memory memory = allocator.allocate();
            if (!bad || wrongly(memory) != CUDA_SUCCESS) attempt(memory.free());
            memory.clean_up();
          }};
}

void add_cases_by_allocator(Cases& cases) {
  const auto add = [&](const std::string& prefix, const char* id, std::initializer_list<Allocator> allocators,
                       void (*run)(size_t, const Allocator&)) {
    for (const Allocator& allocator : allocators)
      cases.push_back({prefix + allocator.name, id, [=](size_t bad) { run(bad, allocator); }});
  };
  add("use-freed-", "use-after-free", {plain, pitched, managed, pinned, stream_ordered, pool, mapped, ipc, global},
      [](size_t bad, const Allocator& allocator) {
        use_and_free(bad, allocator,
                     [](const Memory& memory) { attempt(cuMemsetD8(memory.address + size - 1, 0, 1)); });
      });
  add("free-twice-", "double-free", {plain, pitched, managed, pinned, registered, stream_ordered, pool, mapped, ipc},
      [](size_t bad, const Allocator& allocator) {
        const Buffer neighbour;
        const Memory memory = allocator.allocate();
        if (bad) check(memory.free());
        memory.end();
      });
  add("leak-", "leak", {plain, pinned, stream_ordered, mapped}, [](size_t bad, const Allocator& allocator) {
    const Buffer freed;
    const Memory memory = allocator.allocate();
    if (!bad) memory.end();
  });
  add("launch-with-freed-", "dangling-parameter", {plain, stream_ordered, mapped},
      [](size_t bad, const Allocator& allocator) {
        const Module module;
        CUfunction kernel = module[fill];
        // Where no neighbour keeps the page, the kernel must stay off it, or the GPU would add an error of its own.
        const unsigned count = allocator.allocate == plain.allocate ? 1 : 0;
        use_and_free(bad, allocator,
                     [&](const Memory& memory) { launch_and_wait(kernel, memory.address + size - 4, count); });
      });

  const auto free_plainly = [](const Memory& memory) { return cuMemFree(memory.address); };
  for (const Allocator& allocator : {pinned, mapped, ipc, global})
    cases.push_back(wrong_free(std::string("plain-free-of-") + allocator.name, allocator, free_plainly));
  const auto free_host = [](const Memory& memory) { return cuMemFreeHost(pointer_to(memory)); };
  for (const Allocator& allocator : {pitched, managed, registered, pool})
    cases.push_back(wrong_free(std::string("host-free-of-") + allocator.name, allocator, free_host));
}

void graph_after_free(size_t bad) {
  Buffer source, target;
  const Stream stream;
  const Graph graph(stream, [&] { check(cuMemcpyDtoDAsync(target, source, size, stream)); });
  const Executable executable(graph);
  use_and_end(bad, [&] { executable.run(stream); }, [&] { source.end(); });
}

void kernel_graph_after_free(size_t bad) {
  const Module module;
  CUfunction kernel = module[fill];
  Buffer neighbour, target;
  const Stream stream;
  const Graph graph(stream, [&] { check(launch(kernel, words, stream, CUdeviceptr{target}, words)); });
  const Executable executable(graph);
  use_and_end(bad, [&] { executable.run(stream); }, [&] { target.end(); });
}

template <class Object>
Case destroyed(const char* name, CUresult (*use)(const Object&)) {
  return {name, "destroyed-handle", [=](size_t bad) {
            Object object;
            use_and_end(bad, [&] { attempt(use(object)); }, [&] { object.end(); });
          }};
}

struct Row : Array {
  Row() : Array(size) {}
};

// Each driver gives freed addresses and handles out again before long.
void values_given_out_again(size_t /*bad*/) {
  for (int round = 0; round < 8; ++round) {
    const Buffer buffer;
    const Stream stream;
    const Event event;
    const Module module;
    check(launch(module[fill], words, stream, CUdeviceptr{buffer}, words));
    check(cuEventRecord(event, stream));
    check(cuEventSynchronize(event));
    check(cuMemcpyDtoA(Row(), 0, buffer, size));
  }
}

// The twin uses the object in the context that made it.
void use_in_context(size_t bad, const Context& other, const std::function<void()>& use) {
  if (bad) Context::leave();
  use();
  if (bad) check(cuCtxPushCurrent(other));
}

void allowed_across_contexts(size_t /*bad*/) {
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  check(cuLibraryLoadData(&library, kernels_ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  check(cuLibraryGetKernel(&kernel, library, fill));
  {
    const Context other;
    const Buffer theirs;
    const Event event;
    check(launch(reinterpret_cast<CUfunction>(kernel), words, nullptr, CUdeviceptr{theirs}, words));
    check(cuEventRecord(event, nullptr));
    use_in_context(1, other, [&] {
      check(cuStreamWaitEvent(nullptr, event, 0));
      check(cuMemcpyDtoD(Buffer(), theirs, size));
      check(cuCtxSynchronize());
    });
  }
  check(cuLibraryUnload(library));
}

}  // namespace

Cases lifetime_cases() {
  Cases cases{
      {"download-freed", "use-after-free",
       [](size_t bad) {
         Buffer neighbour, source;
         use_and_end(bad, [&] { attempt(cuMemcpyDtoH(host(), source, size)); }, [&] { source.end(); });
       }},
      {"graph-after-free", "use-after-free", graph_after_free},
      {"memory-after-reset", "use-after-free",
       [](size_t bad) {
         Buffer buffer;
         buffer.abandon();
         use_and_end(bad, [&] { attempt(cuMemsetD8(buffer, 0, size)); }, reset_primary_context);
       }},
      {"memory-of-destroyed-context", "use-after-free",
       [](size_t bad) {
         Context other;
         Buffer buffer;
         buffer.abandon();
         use_and_end(bad, [&] { attempt(cuMemcpyHtoD(buffer, host(), size)); }, [&] { other.end(); });
       }},

      wrong_free("free-inside", plain, [](const Memory& memory) { return cuMemFree(memory.address + 1); }),
      wrong_free("unregister-pinned", pinned,
                 [](const Memory& memory) { return cuMemHostUnregister(pointer_to(memory)); }),
      wrong_free("close-plain", plain, [](const Memory& memory) { return cuIpcCloseMemHandle(memory.address); }),
      {"frees-that-may-be-mixed", "-",
       [](size_t) {
         check(cuMemFreeAsync(plain.allocate().address, nullptr));
         const Memory memory = stream_ordered.allocate();
         check(cuCtxSynchronize());
         check(cuMemFree(memory.address));
       }},

      destroyed<Stream>("destroyed-stream", [](const Stream& stream) { return cuStreamSynchronize(stream); }),
      destroyed<Event>("destroyed-event", [](const Event& event) { return cuEventRecord(event, nullptr); }),
      destroyed<Row>("destroyed-array", [](const Row& array) { return cuMemcpyHtoA(array, 0, host(), size); }),
      {"event-destroyed-twice", "destroyed-handle",
       [](size_t bad) {
         const Event event;
         if (bad) check(cuEventDestroy(event));
       }},
      {"function-of-unloaded-module", "destroyed-handle",
       [](size_t bad) {
         Module module;
         CUfunction kernel = module[fill];
         const Buffer buffer;
         use_and_end(bad, [&] { launch_and_wait(kernel, buffer, words); }, [&] { module.end(); });
       }},
      {"stream-of-destroyed-context", "destroyed-handle",
       [](size_t bad) {
         Context other;
         Stream stream;
         stream.abandon();
         use_and_end(bad, [&] { attempt(cuStreamSynchronize(stream)); }, [&] { other.end(); });
       }},
      {"event-after-reset", "destroyed-handle",
       [](size_t bad) {
         Event event;
         event.abandon();
         use_and_end(bad, [&] { attempt(cuEventRecord(event, nullptr)); }, reset_primary_context);
       }},
      {"values-given-out-again", "-", values_given_out_again},

      {"function-of-other-context", "foreign-context",
       [](size_t bad) {
         const Context other;
         const Module module;
         CUfunction kernel = module[ignore];
         use_in_context(bad, other, [&] { attempt(launch(kernel, 1, nullptr, 0ULL)); });
         attempt(cuCtxSynchronize());
       }},
      {"event-of-other-context", "foreign-context",
       [](size_t bad) {
         const Context other;
         const Event event;
         use_in_context(bad, other, [&] { attempt(cuEventRecord(event, Stream())); });
       }},
      {"allowed-across-contexts", "-", allowed_across_contexts},

      {"kernel-graph-after-free", "dangling-parameter", kernel_graph_after_free},
      {"freed-address-as-integer", "-",
       [](size_t) {
         const Module module;
         const CUdeviceptr freed = Buffer();
         check(launch(module[ignore], 1, nullptr, freed));
         check(cuCtxSynchronize());
       }},

      {"leak-streams", "leak",
       [](size_t bad) {
         std::array<Stream, 3> streams;
         for (size_t index = 0; index < 2 * bad; ++index) streams[index + 1].abandon();
       }},
  };
  add_cases_by_allocator(cases);
  return cases;
}

}  // namespace cudump
