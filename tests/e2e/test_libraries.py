"""`run --api` on NVIDIA's real libraries, with calls that need no GPU."""

import re
from pathlib import Path

import pytest

from helpers import CUDA_INCLUDE, SOURCE, assert_lines, cudump, execute, record

pytestmark = pytest.mark.unsanitized

INCLUDES = [CUDA_INCLUDE, *sorted(SOURCE.glob("build/cuda-libraries/nvidia/*/include"))]


def trace_of(api, *arguments):
    include = next((folder for folder in INCLUDES if (folder / f"{api}.h").exists()), None)
    if include is None:
        pytest.skip(f"needs {api}: run `make setup-libraries`")
    files = sorted(include.parent.glob(f"lib*/lib{api}*.so.*"))
    libraries = [file for file in files if re.fullmatch(rf"lib{api}(Lt)?\.so\.\d+", file.name)]
    source = SOURCE / f"tests/programs/libraries/{api}.c"
    flags = [f"-I{CUDA_INCLUDE}", f"-I{include}", f"-Wl,-rpath,{libraries[0].parent}"]
    execute("cc", source, "-o", "program", *flags, *libraries)
    return record(Path("program").resolve(), *arguments, options=["--api", api])


def own_lines(trace, api):
    """The program's calls, without those that the library makes."""
    return [line for line in trace.lines("--symbolic") if line.startswith(api)]


def test_a_scalar_is_read_only_where_it_cannot_be_the_devices():
    refused = "-> CUBLAS_STATUS_NOT_INITIALIZED"
    assert_lines(
        own_lines(trace_of("cublas", "scalars"), "cublas"),
        f"cublasSscal_v2(handle: NULL, n: 1, alpha: 1.5, x: 0x7000, incx: 1) {refused}",
        f"cublasSscal_v2(handle: NULL, n: 2, alpha: 0x.., x: 0x7000, incx: 1) {refused}",
        f"cublasSscal_v2(handle: NULL, n: 3, alpha: 0x.., x: 0x7000, incx: 1) {refused}",
        f"cublasDscal_v2(handle: NULL, n: 4, alpha: 0.25, x: 0x7000, incx: 1) {refused}",
        f"cublasCscal_v2(handle: NULL, n: 5, alpha: [1, -2], x: 0x7000, incx: 1) {refused}",
        "cublasScalEx(handle: NULL, n: 6, alpha: -2.5, alphaType: CUDA_R_16F, x: 0x7000, ...) -> CUBLAS_STATUS_...",
        f"cublasSnrm2_v2(handle: NULL, n: 7, x: 0x7000, incx: 1, result: 0x..) {refused}",
        "cublasGemmEx(handle: NULL, transa: CUBLAS_OP_N, transb: CUBLAS_OP_T, m: 1, n: 2, k: 3, alpha: [1, -2], "
        f"A: 0x7000, Atype: CUDA_C_32F, ..., beta: 0x.., C: 0x7000, ...) {refused}",
    )


def test_cublaslt_attributes_are_typed_and_alpha_follows_the_descriptor():
    attribute = "Attribute(matmulDesc: matmul#1, attr: CUBLASLT_MATMUL_DESC"
    done = "-> CUBLAS_STATUS_SUCCESS"
    assert_lines(
        own_lines(trace_of("cublas", "descriptors"), "cublas"),
        "cublasLtMatmulDescCreate(matmulDesc: matmul#1, computeType: CUBLAS_COMPUTE_64F, scaleType: CUDA_R_64F) "
        + done,
        f"cublasLtMatmulDescSet{attribute}_TRANSA, buf: CUBLAS_OP_T, sizeInBytes: 4) {done}",
        f"cublasLtMatmulDescGet{attribute}_TRANSA, buf: CUBLAS_OP_T, sizeInBytes: 4, sizeWritten: 4) {done}",
        f"cublasLtMatmulDescSet{attribute}_BIAS_POINTER, buf: 0x7000, sizeInBytes: 8) {done}",
        "cublasLtMatmul(lightHandle: NULL, computeDesc: matmul#1, alpha: 0.25, A: NULL, ...",
        f"cublasLtMatmulDescSet{attribute}_SCALE_TYPE, buf: CUDA_R_32F, sizeInBytes: 4) {done}",
        "cublasLtMatmul(lightHandle: NULL, computeDesc: matmul#1, alpha: 2, A: NULL, ...",
        f"cublasLtMatmulDescDestroy(matmulDesc: matmul#1) {done}",
    )


def test_cudnn_tensors():
    shape = "dataType: CUDNN_DATA_DOUBLE, nbDims: 4, dimA: [2, 3, 4, 5], strideA: [60, 20, 5, 1]"
    done = "-> CUDNN_STATUS_SUCCESS"
    assert_lines(
        own_lines(trace_of("cudnn", "tensors"), "cudnn"),
        f"cudnnCreateTensorDescriptor(tensorDesc: tensor#1) {done}",
        f"cudnnSetTensorNdDescriptor(tensorDesc: tensor#1, {shape}) {done}",
        f"cudnnGetTensorNdDescriptor(tensorDesc: tensor#1, nbDimsRequested: 8, {shape}) {done}",
        "cudnnAddTensor(handle: NULL, alpha: 0.1, aDesc: tensor#1, A: 0x7000, beta: 0, cDesc: tensor#1, C: 0x8000) "
        "-> CUDNN_STATUS_BAD_PARAM...",
        f"cudnnDestroyTensorDescriptor(tensorDesc: tensor#1) {done}",
    )


def test_cudnn_backend_attributes_are_typed():
    trace = trace_of("cudnn", "backend")
    call = "cudnnBackendSetAttribute(descriptor: dnn_descriptor#1, attributeName: CUDNN_ATTR_TENSOR"
    done = "-> CUDNN_STATUS_SUCCESS"
    assert_lines(
        own_lines(trace, "cudnn"),
        "cudnnBackendCreateDescriptor(descriptorType: CUDNN_BACKEND_TENSOR_DESCRIPTOR, descriptor: dnn_descriptor#1) "
        + done,
        f"{call}_DIMENSIONS, attributeType: CUDNN_TYPE_INT64, elementCount: 3, arrayOfElements: [2, 3, 4]) {done}",
        f"{call}_DATA_TYPE, attributeType: CUDNN_TYPE_DATA_TYPE, elementCount: 1, arrayOfElements: [CUDNN_DATA_HALF]) "
        + done,
        f"cudnnBackendDestroyDescriptor(descriptor: dnn_descriptor#1) {done}",
    )
    cudump("check", trace.folder, "--leaks")


def test_nccl():
    assert_lines(
        own_lines(trace_of("nccl"), "nccl"),
        "ncclGetVersion(version: 2...) -> ncclSuccess",
        'ncclGetErrorString(result: ncclInProgress) -> "NCCL operation in progress"',
        "ncclAllReduce(sendbuff: 0x7000, recvbuff: 0x8000, count: 16, datatype: ncclFloat32, op: ncclSum, comm: NULL, "
        "stream: NULL) -> ncclInvalidArgument",
    )


def test_cufft():
    assert_lines(
        own_lines(trace_of("cufft"), "cufft"),
        "cufftGetVersion(version: 1...) -> CUFFT_SUCCESS",
        "cufftMakePlanMany(plan: fft_plan#1, rank: 2, n: [8, 16], inembed: NULL, istride: 1, idist: 0, onembed: NULL, "
        "ostride: 1, odist: 0, type: CUFFT_C2C, batch: 3, workSize: &0x..) -> CUFFT_INVALID_PLAN",
    )
