// CUDA arrays, stored row by row with no padding.
#include <algorithm>

#include "sim/driver.h"

namespace cudump::sim {
namespace {

constexpr size_t max_extent = 131072;

size_t channel_bytes(CUarray_format format) {
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8: return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF: return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT: return 4;
    default: return 0;
  }
}

CUresult create_array(CUarray* handle, const CUDA_ARRAY3D_DESCRIPTOR& shape) {
  SIM_REQUIRE(shape.NumChannels == 1 || shape.NumChannels == 2 || shape.NumChannels == 4, INVALID_VALUE);
  SIM_REQUIRE(std::max({shape.Width, shape.Height, shape.Depth}) <= max_extent, INVALID_VALUE);
  Array array{.descriptor = shape,
              .row_bytes = shape.Width * shape.NumChannels * channel_bytes(shape.Format),
              .rows = std::max<size_t>(shape.Height, 1),
              .context = current_context()};
  const size_t size = array.row_bytes * array.rows * std::max<size_t>(shape.Depth, 1);
  SIM_TRY(allocate(&array.data, region_here(Region::Kind::global, size)));
  return put(handle, driver().arrays.add(array));
}

}  // namespace

SIM_API cuArray3DCreate_v2(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(array && shape, INVALID_VALUE);
  return create_array(array, *shape);
}

SIM_API cuArrayCreate_v2(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(array && shape, INVALID_VALUE);
  return create_array(array, {shape->Width, shape->Height, 0, shape->Format, shape->NumChannels, 0});
}

SIM_API cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR* shape, CUarray handle) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(array, driver().arrays.find(handle), INVALID_HANDLE);
  return put(shape, array->descriptor);
}

SIM_API cuArrayGetDescriptor_v2(CUDA_ARRAY_DESCRIPTOR* shape, CUarray array) {
  CUDA_ARRAY3D_DESCRIPTOR full{};
  SIM_TRY(cuArray3DGetDescriptor_v2(&full, array));
  return put(shape, CUDA_ARRAY_DESCRIPTOR{full.Width, full.Height, full.Format, full.NumChannels});
}

SIM_API cuArrayDestroy(CUarray handle) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(array, driver().arrays.find(handle), INVALID_HANDLE);
  release_region(array->data);
  driver().arrays.remove(handle);
  return CUDA_SUCCESS;
}

}  // namespace cudump::sim
