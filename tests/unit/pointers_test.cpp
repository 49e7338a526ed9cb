#include "lines.h"

namespace cudump::test {

TEST_CASE("an in/out count shows both sides, and bounds its array") {
  auto* nodes = reinterpret_cast<CUgraphNode*>(unmapped_page()) - 1;
  nodes[0] = at<CUgraphNode>(0x10);
  size_t count = 1;
  CHECK(line<Fn::cuGraphGetNodes>({nullptr, nodes, &count}, CUDA_SUCCESS, [&] { count = 5; }) ==
        "cuGraphGetNodes(hGraph: NULL, nodes: [0x10], numNodes: 1 => 5) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuGraphGetNodes>({nullptr, nodes, &count}, CUDA_SUCCESS, [&] { count = 1; }) ==
        "cuGraphGetNodes(hGraph: NULL, nodes: [0x10], numNodes: 5 => 1) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuGraphGetNodes>({nullptr, nullptr, &count}, CUDA_SUCCESS, [&] { count = 3; }) ==
        "cuGraphGetNodes(hGraph: NULL, nodes: NULL, numNodes: 3) -> CUDA_SUCCESS");
}

TEST_CASE("an array that the driver owns shows only during a capture") {
  auto* node = at<CUgraphNode>(0x10);
  const CUgraphNode* nodes = &node;
  size_t count = 1;
  auto status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
  CHECK(line<Fn::cuStreamGetCaptureInfo_v2>({nullptr, &status, nullptr, nullptr, &nodes, &count}) ==
        "cuStreamGetCaptureInfo_v2(hStream: NULL, captureStatus_out: CU_STREAM_CAPTURE_STATUS_ACTIVE, "
        "id_out: NULL, graph_out: NULL, dependencies_out: [0x10], numDependencies_out: 1) -> CUDA_SUCCESS");
  status = CU_STREAM_CAPTURE_STATUS_NONE;
  CHECK(line<Fn::cuStreamGetCaptureInfo_v2>(
            {nullptr, &status, nullptr, nullptr, at<const CUgraphNode**>(0x20), nullptr}) ==
        "cuStreamGetCaptureInfo_v2(hStream: NULL, captureStatus_out: CU_STREAM_CAPTURE_STATUS_NONE, id_out: "
        "NULL, graph_out: NULL, dependencies_out: &0x20, numDependencies_out: NULL) -> CUDA_SUCCESS");
}

TEST_CASE("arrays have a fixed length, or one from a field or a rank") {
  std::array<float, 4> color{0.5, 1.5, 2.5, 3.5};
  CHECK(line<Fn::cuTexRefSetBorderColor>({nullptr, color.data()}) ==
        "cuTexRefSetBorderColor(hTexRef: NULL, pBorderColor: [0.5, 1.5, 2.5, 3.5]) -> CUDA_SUCCESS");
  CUlaunchAttribute attribute{CU_LAUNCH_ATTRIBUTE_PRIORITY, {1}, {{2}}};
  const CUlaunchConfig config{1, 1, 1, 2, 2, 2, 0, nullptr, &attribute, 1};
  CHECK(line<Fn::cuOccupancyMaxActiveClusters>({nullptr, nullptr, &config}) ==
        "cuOccupancyMaxActiveClusters(numClusters: NULL, func: NULL, config: { gridDimX: 1, gridDimY: 1, "
        "gridDimZ: 1, blockDimX: 2, blockDimY: 2, blockDimZ: 2, sharedMemBytes: 0, hStream: NULL, attrs: [{ "
        "id: CU_LAUNCH_ATTRIBUTE_PRIORITY, value: { priority: 2 } }], numAttrs: 1 }) -> CUDA_SUCCESS");
  const std::array<cuuint64_t, 2> wide{64, 32};
  const std::array<cuuint32_t, 2> narrow{8, 4};
  CHECK(line<Fn::cuTensorMapEncodeTiled>(
            {nullptr, {}, 2, at(0x100), wide.data(), wide.data(), narrow.data(), narrow.data(), {}, {}, {}, {}}) ==
        "cuTensorMapEncodeTiled(tensorMap: NULL, tensorDataType: CU_TENSOR_MAP_DATA_TYPE_UINT8, tensorRank: "
        "2, globalAddress: 0x100, globalDim: [64, 32], globalStrides: [64], boxDim: [8, 4], elementStrides: "
        "[8, 4], interleave: CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle: CU_TENSOR_MAP_SWIZZLE_NONE, "
        "l2Promotion: CU_TENSOR_MAP_L2_PROMOTION_NONE, oobFill: CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) -> "
        "CUDA_SUCCESS");
}

TEST_CASE("an attribute gives its value a type") {
  auto* last = reinterpret_cast<int*>(unmapped_page()) - 1;
  *last = 2;
  CHECK(line<Fn::cuPointerGetAttribute>({last, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 0x10}) ==
        "cuPointerGetAttribute(data: CU_MEMORYTYPE_DEVICE, attribute: CU_POINTER_ATTRIBUTE_MEMORY_TYPE, ptr: "
        "0x10) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuDeviceGetAttribute>({last, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 0}) ==
        "cuDeviceGetAttribute(pi: CU_COMPUTEMODE_PROHIBITED, attrib: CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, dev: "
        "0) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuMemPoolGetAttribute>({nullptr, CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC, last}) ==
        "cuMemPoolGetAttribute(pool: NULL, attr: CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC, value: 2) -> "
        "CUDA_SUCCESS");
  CHECK(line<Fn::cuMemRangeGetAttribute>({last, 4, CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, 0x10, 64}) ==
        "cuMemRangeGetAttribute(data: [2], dataSize: 4, attribute: CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, "
        "devPtr: 0x10, count: 64) -> CUDA_SUCCESS");
  CHECK(line<Fn::cuMemImportFromShareableHandle>({nullptr, at(7), CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR}) ==
        "cuMemImportFromShareableHandle(handle: NULL, osHandle: 7, shHandleType: "
        "CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) -> CUDA_SUCCESS");
  CUdeviceptr start = 0x200;
  std::array attributes{CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR};
  std::array<void*, 2> data{last, &start};
  CHECK(line<Fn::cuPointerGetAttributes>({2, attributes.data(), data.data(), 0x210}) ==
        "cuPointerGetAttributes(numAttributes: 2, attributes: [CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, "
        "CU_POINTER_ATTRIBUTE_RANGE_START_ADDR], data: [2, 0x200], ptr: 0x210) -> CUDA_SUCCESS");
}

TEST_CASE("a JIT log shows after a failure, unless the driver left it alone") {
  std::array<char, 16> log{"stale"};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values{log.data(), at(16)};
  CHECK(line<Fn::cuLinkCreate_v2>({2, options.data(), values.data(), nullptr}, CUDA_ERROR_INVALID_VALUE) ==
        fmt::format("cuLinkCreate_v2(numOptions: 2, options: [CU_JIT_ERROR_LOG_BUFFER, "
                    "CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES], optionValues: [&{}, 16], stateOut: NULL) -> "
                    "CUDA_ERROR_INVALID_VALUE",
                    fmt::ptr(log.data())));
  CHECK(line<Fn::cuLinkCreate_v2>({2, options.data(), values.data(), nullptr}, CUDA_ERROR_INVALID_PTX,
                                  [&] {
                                    std::memcpy(log.data(), "bad", 3);
                                    values[1] = at(3);
                                  }) ==
        "cuLinkCreate_v2(numOptions: 2, options: [CU_JIT_ERROR_LOG_BUFFER, "
        "CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES], optionValues: [\"bad\", 16 => 3], stateOut: NULL) -> "
        "CUDA_ERROR_INVALID_PTX");
}

TEST_CASE("a JIT option gives its value a type") {
  const char* name = "table";
  std::array options{CU_JIT_TARGET, CU_JIT_WALL_TIME, CU_JIT_GLOBAL_SYMBOL_NAMES, CU_JIT_GLOBAL_SYMBOL_COUNT};
  std::array<void*, 4> values{at(90), at(0x3fc00000), static_cast<void*>(&name), at(1)};
  CHECK(line<Fn::cuLinkCreate_v2>({4, options.data(), values.data(), nullptr}) ==
        "cuLinkCreate_v2(numOptions: 4, options: [CU_JIT_TARGET, CU_JIT_WALL_TIME, "
        "CU_JIT_GLOBAL_SYMBOL_NAMES, CU_JIT_GLOBAL_SYMBOL_COUNT], optionValues: [CU_TARGET_COMPUTE_90, 1.5, "
        "[\"table\"], 1], stateOut: NULL) -> CUDA_SUCCESS");
  auto option = CU_LIBRARY_BINARY_IS_PRESERVED;
  void* value = at(1);
  CHECK(line<Fn::cuLibraryLoadData>({nullptr, nullptr, nullptr, nullptr, 0, &option, &value, 1}) ==
        "cuLibraryLoadData(library: NULL, code: NULL, jitOptions: NULL, jitOptionsValues: NULL, "
        "numJitOptions: 0, libraryOptions: [CU_LIBRARY_BINARY_IS_PRESERVED], libraryOptionValues: [1], "
        "numLibraryOptions: 1) -> CUDA_SUCCESS");
}

}  // namespace cudump::test
