// Copies. Every form becomes a three-dimensional one, which is checked whole before a byte moves.
#include <cstring>
#include <type_traits>

#include "sim/driver.h"

namespace cudump::sim {
namespace {

// The source or the destination.
struct Side {
  CUmemorytype type;
  const void* host = nullptr;
  CUdeviceptr device = 0;
  CUarray array = nullptr;
  size_t x = 0, y = 0, z = 0, pitch = 0, height = 0;
};

struct Rows {
  CUdeviceptr first;
  size_t pitch;
  size_t slice;

  char* at(size_t y, size_t z) const { return bytes_at(first + y * pitch + z * slice); }
};

Side host(const void* pointer) { return {.type = CU_MEMORYTYPE_HOST, .host = pointer}; }
Side device(CUdeviceptr address) { return {.type = CU_MEMORYTYPE_DEVICE, .device = address}; }
Side unified(CUdeviceptr address) { return {.type = CU_MEMORYTYPE_UNIFIED, .device = address}; }
Side array(CUarray handle, size_t offset) { return {.type = CU_MEMORYTYPE_ARRAY, .array = handle, .x = offset}; }

bool fits(size_t start, size_t length, size_t limit) { return length <= limit && start <= limit - length; }

// Finds the bytes that one side of the copy touches, and checks that it may.
CUresult locate(Side side, const CUDA_MEMCPY3D& copy, CUmemAccess_flags access, Rows& rows) {
  CUdeviceptr base = side.type == CU_MEMORYTYPE_HOST ? address_of(side.host) : side.device;
  SIM_REQUIRE(side.type >= CU_MEMORYTYPE_HOST && side.type <= CU_MEMORYTYPE_UNIFIED, INVALID_VALUE);
  const bool in_array = side.type == CU_MEMORYTYPE_ARRAY;
  if (in_array) {
    SIM_FIND(found, driver().arrays.find(side.array), INVALID_HANDLE);
    base = found->data;
    side.pitch = found->row_bytes;
    side.height = found->rows;
  }
  const bool has_slices = in_array || copy.Depth > 1 || side.z > 0;
  const bool has_rows = has_slices || copy.Height > 1 || side.y > 0;
  SIM_REQUIRE(base && (!has_rows || fits(side.x, copy.WidthInBytes, side.pitch)), INVALID_VALUE);
  SIM_REQUIRE(!has_slices || fits(side.y, copy.Height, side.height), INVALID_VALUE);

  using Wide = unsigned __int128;
  constexpr Wide limit = Wide{1} << 48;
  const Wide slice = has_slices ? Wide{side.pitch} * side.height : 0;
  SIM_REQUIRE(slice < limit && (!has_rows || side.pitch < limit), INVALID_VALUE);
  const Wide start = side.x + Wide{side.y} * side.pitch + side.z * slice;
  const Wide end = start + copy.WidthInBytes + Wide{copy.Height - 1} * side.pitch + (copy.Depth - 1) * slice;
  SIM_REQUIRE(base + end < limit, INVALID_VALUE);

  // Pageable host memory is the one kind whose size the driver cannot know.
  const bool pageable = (side.type == CU_MEMORYTYPE_HOST || side.type == CU_MEMORYTYPE_UNIFIED) && !region_at(base);
  SIM_REQUIRE(pageable || can_access(base, static_cast<size_t>(end), access), INVALID_VALUE);
  rows = {base + static_cast<size_t>(start), side.pitch, static_cast<size_t>(slice)};
  return CUDA_SUCCESS;
}

bool is_empty(const CUDA_MEMCPY3D& copy) { return copy.WidthInBytes == 0 || copy.Height == 0 || copy.Depth == 0; }

CUresult locate_both(const CUDA_MEMCPY3D& c, Rows& from, Rows& to) {
  if (is_empty(c)) return CUDA_SUCCESS;
  SIM_TRY(locate(
      {c.srcMemoryType, c.srcHost, c.srcDevice, c.srcArray, c.srcXInBytes, c.srcY, c.srcZ, c.srcPitch, c.srcHeight}, c,
      CU_MEM_ACCESS_FLAGS_PROT_READ, from));
  return locate(
      {c.dstMemoryType, c.dstHost, c.dstDevice, c.dstArray, c.dstXInBytes, c.dstY, c.dstZ, c.dstPitch, c.dstHeight}, c,
      CU_MEM_ACCESS_FLAGS_PROT_READWRITE, to);
}

Work linear_work(const Side& to, const Side& from, size_t size) {
  return {.type = CU_GRAPH_NODE_TYPE_MEMCPY,
          .copy = {.srcXInBytes = from.x,
                   .srcMemoryType = from.type,
                   .srcHost = from.host,
                   .srcDevice = from.device,
                   .srcArray = from.array,
                   .dstXInBytes = to.x,
                   .dstMemoryType = to.type,
                   .dstHost = const_cast<void*>(to.host),
                   .dstDevice = to.device,
                   .dstArray = to.array,
                   .WidthInBytes = size,
                   .Height = 1,
                   .Depth = 1}};
}

CUresult copy_linear(const Side& to, const Side& from, size_t size, CUstream stream = nullptr) {
  SIM_ENTER_CONTEXT();
  return submit(lock, stream, linear_work(to, from, size));
}

// The three descriptions share the names of their fields.
template <class Description>
CUresult copy_described(const Description* given, CUstream stream = nullptr) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(given && find_stream(stream), INVALID_VALUE);
  const Description& c = *given;
  Work work = linear_work({c.dstMemoryType, c.dstHost, c.dstDevice, c.dstArray, c.dstXInBytes},
                          {c.srcMemoryType, c.srcHost, c.srcDevice, c.srcArray, c.srcXInBytes}, c.WidthInBytes);
  CUDA_MEMCPY3D& copy = work.copy;
  copy.srcY = c.srcY;
  copy.dstY = c.dstY;
  copy.srcPitch = c.srcPitch;
  copy.dstPitch = c.dstPitch;
  copy.Height = c.Height;
  if constexpr (!std::is_same_v<Description, CUDA_MEMCPY2D>) {
    copy.srcZ = c.srcZ;
    copy.dstZ = c.dstZ;
    copy.srcHeight = c.srcHeight;
    copy.dstHeight = c.dstHeight;
    copy.Depth = c.Depth;
  }
  return submit(lock, stream, work);
}

}  // namespace

CUresult check_copy(const CUDA_MEMCPY3D& copy) {
  Rows from{};
  Rows to{};
  return locate_both(copy, from, to);
}

CUresult run_copy(const CUDA_MEMCPY3D& copy) {
  Rows from{};
  Rows to{};
  if (is_empty(copy)) return CUDA_SUCCESS;
  SIM_TRY(locate_both(copy, from, to));
  for (size_t z = 0; z < copy.Depth; ++z) {
    for (size_t y = 0; y < copy.Height; ++y) std::memmove(to.at(y, z), from.at(y, z), copy.WidthInBytes);
  }
  return CUDA_SUCCESS;
}

SIM_API cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return copy_linear(unified(to), unified(from), size);
}
SIM_API cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy_linear(unified(to), unified(from), size, stream);
}
SIM_API cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, size_t size) {
  return copy_linear(device(to), host(from), size);
}
SIM_API cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  return copy_linear(device(to), host(from), size, stream);
}
SIM_API cuMemcpyDtoH_v2(void* to, CUdeviceptr from, size_t size) { return copy_linear(host(to), device(from), size); }
SIM_API cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy_linear(host(to), device(from), size, stream);
}
SIM_API cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return copy_linear(device(to), device(from), size);
}
SIM_API cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy_linear(device(to), device(from), size, stream);
}

SIM_API cuMemcpyHtoA_v2(CUarray to, size_t offset, const void* from, size_t size) {
  return copy_linear(array(to, offset), host(from), size);
}
SIM_API cuMemcpyHtoAAsync_v2(CUarray to, size_t offset, const void* from, size_t size, CUstream stream) {
  return copy_linear(array(to, offset), host(from), size, stream);
}
SIM_API cuMemcpyAtoH_v2(void* to, CUarray from, size_t offset, size_t size) {
  return copy_linear(host(to), array(from, offset), size);
}
SIM_API cuMemcpyAtoHAsync_v2(void* to, CUarray from, size_t offset, size_t size, CUstream stream) {
  return copy_linear(host(to), array(from, offset), size, stream);
}
SIM_API cuMemcpyDtoA_v2(CUarray to, size_t offset, CUdeviceptr from, size_t size) {
  return copy_linear(array(to, offset), device(from), size);
}
SIM_API cuMemcpyAtoD_v2(CUdeviceptr to, CUarray from, size_t offset, size_t size) {
  return copy_linear(device(to), array(from, offset), size);
}
SIM_API cuMemcpyAtoA_v2(CUarray to, size_t to_offset, CUarray from, size_t from_offset, size_t size) {
  return copy_linear(array(to, to_offset), array(from, from_offset), size);
}

SIM_API cuMemcpy2D_v2(const CUDA_MEMCPY2D* copy) { return copy_described(copy); }
SIM_API cuMemcpy2DUnaligned_v2(const CUDA_MEMCPY2D* copy) { return copy_described(copy); }
SIM_API cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D* copy, CUstream stream) { return copy_described(copy, stream); }
SIM_API cuMemcpy3D_v2(const CUDA_MEMCPY3D* copy) { return copy_described(copy); }
SIM_API cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D* copy, CUstream stream) { return copy_described(copy, stream); }
SIM_API cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER* copy) { return copy_described(copy); }
SIM_API cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER* copy, CUstream stream) { return copy_described(copy, stream); }

SIM_API cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t size,
                          CUstream stream) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(find_context(to_context) && find_context(from_context), INVALID_CONTEXT);
  return submit(lock, stream, linear_work(device(to), device(from), size));
}

SIM_API cuMemcpyPeer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t size) {
  return cuMemcpyPeerAsync(to, to_context, from, from_context, size, nullptr);
}

#if CUDA_VERSION >= 13000
namespace {

// Nothing is copied unless every copy is good.
CUresult submit_batch(Lock& lock, CUstream stream, const std::vector<Work>& batch) {
  SIM_REQUIRE(stream && stream != CU_STREAM_LEGACY && !batch.empty(), INVALID_VALUE);
  for (const Work& work : batch) SIM_TRY(check_copy(work.copy));
  for (const Work& work : batch) SIM_TRY(submit(lock, stream, work));
  return CUDA_SUCCESS;
}

}  // namespace

SIM_API cuMemcpyBatchAsync_v2(CUdeviceptr* to, CUdeviceptr* from, size_t* sizes, size_t count,
                              CUmemcpyAttributes* attributes, size_t* starts, size_t attribute_count, CUstream stream) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(to && from && sizes && attributes && starts, INVALID_VALUE);
  SIM_REQUIRE(attribute_count > 0 && attribute_count <= count, INVALID_VALUE);
  std::vector<Work> batch(count);
  for (size_t i = 0; i < count; ++i) batch[i] = linear_work(unified(to[i]), unified(from[i]), sizes[i]);
  return submit_batch(lock, stream, batch);
}

SIM_API cuMemcpy3DBatchAsync_v2(size_t count, CUDA_MEMCPY3D_BATCH_OP* boxes, unsigned long long flags,
                                CUstream stream) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(boxes && flags == 0, INVALID_VALUE);
  std::vector<Work> batch(count);
  for (size_t i = 0; i < count; ++i) {
    const CUDA_MEMCPY3D_BATCH_OP& box = boxes[i];
    SIM_REQUIRE(box.src.type == CU_MEMCPY_OPERAND_TYPE_POINTER && box.dst.type == box.src.type, NOT_SUPPORTED);
    const auto& from = box.src.op.ptr;
    const auto& to = box.dst.op.ptr;
    batch[i] = linear_work(unified(to.ptr), unified(from.ptr), box.extent.width);
    CUDA_MEMCPY3D& copy = batch[i].copy;
    copy.Height = box.extent.height;
    copy.Depth = box.extent.depth;
    // Zero means tightly packed.
    copy.srcPitch = from.rowLength ? from.rowLength : copy.WidthInBytes;
    copy.dstPitch = to.rowLength ? to.rowLength : copy.WidthInBytes;
    copy.srcHeight = from.layerHeight ? from.layerHeight : copy.Height;
    copy.dstHeight = to.layerHeight ? to.layerHeight : copy.Height;
  }
  return submit_batch(lock, stream, batch);
}
#endif

}  // namespace cudump::sim
