"""A training loop as the driver sees a framework's. Each argument, NAME or NAME=NUMBER, changes one thing in it."""

import ctypes
import struct
import sys

import cuda
from framework import Events, Pool, launch, load_kernels

OPTIONS = {name: float(value or 1) for name, _, value in (word.partition("=") for word in sys.argv[1:])}
BATCH = int(OPTIONS.get("batch", 32))


def matmul(target, source, stream):
    if "tf32" not in OPTIONS:
        launch("sm80_gemm_f32f32_f32f32_tilesize64x64", stream, BATCH * 64, target, source)
        return
    launch("clear_workspace", stream, 64, target, source)
    launch("sm90_gemm_f32f32_tf32f32_tilesize128x128", stream, BATCH * 64, target, source, extended=True)


def step(number, tensors, streams, events):
    batch, hidden, weights = tensors
    main, side = streams
    cuda.call("cuMemsetD32Async", batch, 0, ctypes.c_size_t(BATCH), side)
    loaded = events.record(side)
    unrelated = events.record(main)
    cuda.call("cuStreamWaitEvent", main, unrelated if number == OPTIONS.get("wrong_wait") else loaded, 0)
    matmul(hidden, batch, main)
    scale = struct.pack("<iif", int(OPTIONS.get("rows", 3)), int(OPTIONS.get("rows", 3)) * 7, OPTIONS.get("alpha", 0.5))
    launch("multiply", main, BATCH * 16, hidden, hidden, scale)
    rate = OPTIONS.get("rate", 0.001) * (10 if number == OPTIONS.get("bad_step") else 1)
    launch(
        "update",
        main,
        1000,
        weights,
        batch if number == OPTIONS.get("wrong_tensor") else hidden,
        struct.pack("<d", rate),
    )
    cuda.synchronize(main)


def fetch_loss(block, tensors, stream):
    """As under XLA, the kernel names its result in bytes of no known type."""
    written = block.value + int(OPTIONS["loss_written"])
    launch("sum_up", stream, 1, *tensors[:2], struct.pack("<Q", written))
    read = ctypes.c_void_p(block.value + int(OPTIONS["loss_read"]))
    cuda.call("cuMemcpyDtoH_v2", ctypes.create_string_buffer(4), read, ctypes.c_size_t(4))


def train():
    cuda.start()
    load_kernels()
    pool = Pool(skip=int(OPTIONS.get("shift", 0)))
    tensors = [pool.take(4096) for _ in range(3)]
    streams = [cuda.make("cuStreamCreate", 1) for _ in range(2)]
    events = Events(size=int(OPTIONS.get("events", 2)))
    for number in range(int(OPTIONS.get("steps", 10))):
        step(number, tensors, streams, events)
    if "loss_read" in OPTIONS:
        fetch_loss(pool.take(4096), tensors, streams[0])


train()
