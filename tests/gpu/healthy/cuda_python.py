"""NVIDIA's own bindings: a kernel from NVRTC, on stream-ordered memory, directly and in a graph."""

import ctypes

import numpy as np
from cuda.bindings import driver as cu
from cuda.bindings import nvrtc


def ok(result):
    assert int(result[0]) == 0, result[0]
    return result[1] if len(result) == 2 else result[1:]


SOURCE = b'extern "C" __global__ void twice(float* x) { x[threadIdx.x] *= 2; }'
program = ok(nvrtc.nvrtcCreateProgram(SOURCE, b"twice.cu", 0, [], []))
ok(nvrtc.nvrtcCompileProgram(program, 0, []))
ptx = b" " * ok(nvrtc.nvrtcGetPTXSize(program))
ok(nvrtc.nvrtcGetPTX(program, ptx))

ok(cu.cuInit(0))
device = ok(cu.cuDeviceGet(0))
ok(cu.cuCtxSetCurrent(ok(cu.cuDevicePrimaryCtxRetain(device))))
module = ok(cu.cuModuleLoadData(np.char.array(ptx).ctypes.data))
twice = ok(cu.cuModuleGetFunction(module, b"twice"))
stream = ok(cu.cuStreamCreate(cu.CUstream_flags.CU_STREAM_NON_BLOCKING))
host = np.arange(64, dtype=np.float32)
memory = ok(cu.cuMemAllocAsync(host.nbytes, stream))
ok(cu.cuMemcpyHtoDAsync(memory, host.ctypes.data, host.nbytes, stream))
ok(cu.cuStreamBeginCapture(stream, cu.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_GLOBAL))
ok(cu.cuLaunchKernel(twice, 1, 1, 1, 64, 1, 1, 0, stream, ((int(memory),), (ctypes.c_void_p,)), 0))
graph = ok(cu.cuStreamEndCapture(stream))
executable = ok(cu.cuGraphInstantiate(graph, 0))
ok(cu.cuGraphDestroy(graph))
for _ in range(3):
    ok(cu.cuGraphLaunch(executable, stream))
ok(cu.cuMemcpyDtoHAsync(host.ctypes.data, memory, host.nbytes, stream))
ok(cu.cuMemFreeAsync(memory, stream))
ok(cu.cuStreamSynchronize(stream))
ok(cu.cuGraphExecDestroy(executable))
ok(cu.cuModuleUnload(module))
ok(cu.cuDevicePrimaryCtxRelease(device))
print("RESULT", host.sum())
