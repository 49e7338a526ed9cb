"""What a framework does for trainer.py: lazy loading, queries before each launch, and pools."""

import ctypes
import functools

import cuda

IMAGES = {
    "first": ("sm80_gemm_f32f32_f32f32_tilesize64x64", "multiply"),
    "second": ("sm90_gemm_f32f32_tf32f32_tilesize128x128", "update", "sum_up"),
    "lazy": ("clear_workspace",),
}
PARAMETERS = ".param .u32 size, .param .u64 target, .param .u64 source, .param .align 8 .b8 settings[24]"


class LaunchConfig(ctypes.Structure):
    _fields_ = (
        ("shape", ctypes.c_uint * 7),
        ("stream", ctypes.c_void_p),
        ("attributes", ctypes.c_void_p),
        ("attribute_count", ctypes.c_uint),
    )


@functools.cache
def load(image):
    entries = "".join(f".visible .entry {name}({PARAMETERS}) {{ ret; }}\n" for name in IMAGES[image])
    return cuda.make("cuModuleLoadData", f".version 7.0\n.target sm_52\n.address_size 64\n{entries}".encode())


def load_kernels():
    load("first")
    load("second")


@functools.cache
def kernel_named(name):
    (image,) = [image for image, names in IMAGES.items() if name in names]
    for symbol in (b"cuInit", b"cuMemFree") * 20 * (image == "lazy"):
        cuda.call("cuGetProcAddress_v2", symbol, ctypes.byref(ctypes.c_void_p()), 12000, ctypes.c_uint64(0), None)
    return cuda.make("cuModuleGetFunction", load(image), name.encode())


def launch(name, stream, size, target, source, settings=b"", *, extended=False):
    kernel = kernel_named(name)
    cuda.call("cuCtxGetDevice", ctypes.byref(ctypes.c_int()))
    cuda.call("cuFuncGetAttribute", ctypes.byref(ctypes.c_int()), 0, kernel)
    values = (ctypes.c_uint(size), target, source, ctypes.create_string_buffer(settings, 24))
    parameters = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    shape = (max(size // 128, 1), 1, 1, 128, 1, 1, 0)
    if extended:
        cuda.call("cuLaunchKernelEx", ctypes.byref(LaunchConfig(shape, stream)), kernel, parameters, None)
    else:
        cuda.call("cuLaunchKernel", kernel, *shape, stream, parameters, None)


class Pool:
    def __init__(self, skip):
        self.next = cuda.allocate(1 << 20).value + skip

    def take(self, size):
        self.next += size
        return ctypes.c_void_p(self.next - size)


class Events:
    """Makes events as they are needed, and then hands them out in turn."""

    def __init__(self, size):
        self.size = size
        self.events = []

    def record(self, stream):
        event = self.events.pop(0) if len(self.events) == self.size else cuda.make("cuEventCreate", 2)
        self.events.append(event)
        cuda.call("cuEventRecord", event, stream)
        return event
