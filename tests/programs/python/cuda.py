"""A little of the driver, through ctypes. Tests put it among installed packages, as a framework is."""

import ctypes

driver = ctypes.CDLL("libcuda.so.1")
NAMES = ("fill", "copy_rows", "cutlass_gemm", "cupy_add", "checked")
PTX = ".version 7.0\n.target sm_52\n.address_size 64\n.extern .func __assertfail();\n" + "".join(
    f".visible .entry {name}(.param .u64 data, .param .u32 stride) "
    f"{{ {'call __assertfail; ' * (name == 'checked')}ret; }}\n"
    for name in NAMES
)
kernels = {}


class CudaError(Exception):
    pass


def call(name, *arguments):
    if result := getattr(driver, name)(*arguments):
        raise CudaError(f"{name} gives {result}")


def make(name, *arguments):
    handle = ctypes.c_void_p()
    call(name, ctypes.byref(handle), *arguments)
    return handle


def start():
    call("cuInit", 0)
    call("cuCtxSetCurrent", make("cuDevicePrimaryCtxRetain", 0))
    module = make("cuModuleLoadData", PTX.encode())
    kernels.update({name: make("cuModuleGetFunction", module, name.encode()) for name in NAMES})


def allocate(size):
    return make("cuMemAlloc_v2", ctypes.c_size_t(size))


def launch(name, data, stride=1, stream=None, shared=0):
    values = (data, ctypes.c_uint(stride))
    parameters = (ctypes.c_void_p * 2)(*map(ctypes.addressof, values))
    call("cuLaunchKernel", kernels[name], 4, 1, 1, 128, 1, 1, shared, stream, parameters, None)


def synchronize(stream=None):
    call("cuStreamSynchronize", stream)


def capture(stream, work):
    call("cuStreamBeginCapture_v2", stream, 0)
    work()
    graph = ctypes.c_void_p()
    call("cuStreamEndCapture", stream, ctypes.byref(graph))
    return make("cuGraphInstantiateWithFlags", graph, ctypes.c_ulonglong(0))
