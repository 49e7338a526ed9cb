"""As much of PyTorch as the driver and libc10 see: a caching allocator with a pool for each stream, and kernels.

Tests put it among installed packages. C10 names the folder of the stand-ins for its libraries, and C10_MODE how they
are loaded. POLLS makes the allocators slow to see that a block is free, as timing does on a GPU.
"""

import contextlib
import ctypes
import os
import struct

import cuda

c10 = ctypes.CDLL(os.environ["C10"] + "/libc10_cuda.so", int(os.environ.get("C10_MODE", "0")))
SEGMENT, ALIGNMENT, GPU = 1 << 20, 512, 1
POLLS = int(os.environ.get("POLLS", "0"))
NAMES = {
    "elementwise": "_ZN2at6native11elementwiseIfEEviffSt5arrayIPcLm3EE",  # (int, float, float, array<char*, 3>)
    "reduce": "_Z6reduceIfEv8ReduceOp",  # It loads the first two words of its struct, and not the third.
    "axpy": "_Z4axpyPfPKfi",  # (float*, const float*, int)
}
PTX = """.version 8.0
.target sm_80
.address_size 64
.visible .entry {elementwise}(.param .u32 n, .param .f32 a, .param .f32 b, .param .align 8 .b8 data[24]) {{ ret; }}
.visible .entry {reduce}(.param .align 8 .b8 op[32]) {{
  .reg .b64 %rd<3>;
  ld.param.v2.u64 {{%rd1, %rd2}}, [op];
  ret;
}}
.visible .entry {axpy}(.param .u64 y, .param .u64 x, .param .u32 n) {{ ret; }}
""".format(**NAMES)
size_t = ctypes.c_size_t


class OutOfMemoryError(Exception):
    pass


class Stream:
    def __init__(self):
        self.handle = cuda.make("cuStreamCreate", 1)
        self.pool = Pool()

    def record(self):
        event = cuda.make("cuEventCreate", 2)
        cuda.call("cuEventRecord", event, self.handle)
        return event

    def wait_stream(self, other):
        cuda.call("cuStreamWaitEvent", self.handle, other.record(), 0)

    def synchronize(self):
        cuda.synchronize(self.handle)


class Pool:
    """Blocks by their size. One that other streams have used comes back once their events are seen to have passed."""

    def __init__(self, allocate=cuda.allocate, segment=SEGMENT):
        self.allocate, self.segment = allocate, segment
        self.free, self.waiting, self.rest, self.end = {}, [], 0, 0

    def take(self, size):
        while len(self.waiting) > POLLS:
            address, old_size, events = self.waiting.pop(0)
            for event in events:
                cuda.call("cuEventQuery", event)
            self.give_back(address, old_size)
        if self.free.get(size):
            return self.free[size].pop()
        if self.rest + size > self.end:
            cuda.call("cuCtxGetDevice", ctypes.byref(ctypes.c_int()))
            self.rest = self.allocate(max(size, self.segment)).value
            self.end = self.rest + max(size, self.segment)
        self.rest += size
        return self.rest - size

    def give_back(self, address, size, streams=()):
        if streams:
            self.waiting.append((address, size, [stream.record() for stream in streams]))
        else:
            self.free.setdefault(size, []).append(address)


class Pinned:
    def __init__(self, values):
        self.count, self.streams = len(values), []
        self.address = pinned_pool.take(4 * self.count)
        (ctypes.c_float * self.count).from_address(self.address)[:] = values

    def __del__(self):
        pinned_pool.give_back(self.address, 4 * self.count, self.streams)


class Tensor:
    """Of floats. It starts with whatever its block held."""

    def __init__(self, count, base=None, start=0):
        self.count, self.base, self.streams, self.pool = count, base, [], None
        self.size = -(-4 * count // ALIGNMENT) * ALIGNMENT
        if base:
            self.address = base.address + 4 * start
            return
        pool = graph_pool or current.pool
        try:
            self.address = pool.take(self.size)
        except cuda.CudaError as error:
            c10.report_refusal(ctypes.c_int64(self.size))
            raise OutOfMemoryError from error
        self.pool = pool
        c10.report_block(size_t(self.address), ctypes.c_int64(self.size), GPU)

    def __del__(self):
        if self.pool:
            c10.report_block(size_t(self.address), ctypes.c_int64(-self.size), GPU)
            self.pool.give_back(self.address, self.size, self.streams)

    def part(self, start, count):
        return Tensor(count, self, start)

    def record_stream(self, stream):
        self.streams.append(stream)

    def copy_from(self, pinned):
        pinned.streams.append(current)
        copy("cuMemcpyHtoDAsync_v2", self.address, pinned.address, self.count)
        return self

    def copy_to(self, pinned):
        pinned.streams.append(current)
        copy("cuMemcpyDtoHAsync_v2", pinned.address, self.address, self.count)

    def item(self):
        value = ctypes.c_float()
        copy("cuMemcpyDtoHAsync_v2", ctypes.addressof(value), self.address, 1)
        return value.value


def copy(function, target, source, count):
    cuda.call(function, size_t(target), size_t(source), size_t(4 * count), current.handle)


def launch(name, *parameters):
    buffers = [ctypes.create_string_buffer(one, len(one)) for one in parameters]
    pointers = (ctypes.c_void_p * len(buffers))(*map(ctypes.addressof, buffers))
    cuda.call("cuLaunchKernel", kernels[name], 1, 1, 1, 128, 1, 1, 0, current.handle, pointers, None)


def combine(x=None, y=None, a=1.0, b=0.0, count=None, out=None):
    """a * x * y + b, where a missing tensor counts as ones."""
    out = out or Tensor(count or x.count)
    addresses = struct.pack("<3Q", *(tensor.address if tensor else 0 for tensor in (out, x, y)))
    launch("elementwise", struct.pack("<i", out.count), struct.pack("<f", a), struct.pack("<f", b), addresses)
    return out


def full(count, value):
    return combine(a=0, b=value, count=count)


def total(x, stale=None, out=None):
    """`stale` is left in the struct, as an earlier call leaves its pointers on the stack."""
    out = out or Tensor(1)
    launch("reduce", struct.pack("<4Q", x.address, out.address, stale.address if stale else 0, x.count))
    return out


def axpy(y, x):
    launch("axpy", struct.pack("<Q", y.address), struct.pack("<Q", x.address), struct.pack("<i", x.count))


def to_gpu(values):
    return Tensor(len(values)).copy_from(Pinned(values))


@contextlib.contextmanager
def on(stream):
    global current
    before, current = current, stream
    yield
    current = before


class Graph:
    def __init__(self, work):
        """The tensors that `work` makes come from a pool of the graph's own."""
        global graph_pool
        graph_pool = Pool()
        graph_pool.give_back(graph_pool.take(ALIGNMENT), ALIGNMENT)
        with on(Stream()):
            self.handle = cuda.capture(current.handle, work)
        graph_pool = None

    def replay(self):
        cuda.call("cuGraphLaunch", self.handle, current.handle)


cuda.start()
module = cuda.make("cuModuleLoadData", PTX.encode())
kernels = {name: cuda.make("cuModuleGetFunction", module, symbol.encode()) for name, symbol in NAMES.items()}
pinned_pool = Pool(lambda size: cuda.make("cuMemHostAlloc", size_t(size), 0), segment=0)
graph_pool = None
main = current = Stream()
