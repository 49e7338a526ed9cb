#include "dump/libraries/scalars.h"

#include <array>
#include <atomic>
#include <bit>

#include "dump/attach/mapped_object.h"
#include "formatters/checked_read.h"

namespace cudump {
namespace {

bool is_plain_host_memory(const void* address, size_t size) {
  if (LiveStack().holds(address, size)) return true;
  return MappedObject::around(address) && is_readable(address, size);
}

float from_half(uint16_t bits) {
  // In a float's fields, the number is too small by the difference of the exponents' biases.
  const uint32_t fields = uint32_t{bits & 0x7fffU} << 13;
  const bool is_finite = (bits & 0x7c00) != 0x7c00;
  const float size = is_finite ? std::bit_cast<float>(fields) * 0x1p112F : std::bit_cast<float>(fields | 0x7f800000);
  return bits >> 15 ? -size : size;
}

size_t size_of_real(int type) {
  switch (type) {
    case CUDA_R_16F:
    case CUDA_R_16BF: return 2;
    case CUDA_R_32F:
    case CUDA_R_32I: return 4;
    case CUDA_R_64F:
    case CUDA_R_64I: return 8;
    default: return 0;
  }
}

void write_real(ValueWriter& out, const void* at, int type) {
  switch (type) {
    case CUDA_R_16F: return out.float32(from_half(load<uint16_t>(at)));
    case CUDA_R_16BF: return out.float32(std::bit_cast<float>(uint32_t{load<uint16_t>(at)} << 16));
    case CUDA_R_32F: return out.float32(load<float>(at));
    case CUDA_R_64F: return out.float64(load<double>(at));
    case CUDA_R_32I: return out.signed_int(load<int32_t>(at));
    default: return out.signed_int(load<int64_t>(at));
  }
}

// The live descriptors whose scalars are not floats, each as its address and then a byte for the type. Most programs
// have none. Past this many, the type of any descriptor that is not listed is unknown.
constinit std::array<std::atomic<uint64_t>, 1024> scale_types{};
constinit std::atomic<size_t> slots_used = 0;
constinit std::atomic<bool> overflowed = false;

std::atomic<uint64_t>* slot_of(const void* descriptor) {
  if (!descriptor) return nullptr;
  for (size_t index = 0, end = slots_used; index < end; ++index)
    if (scale_types[index] >> 8 == bits_of(descriptor)) return &scale_types[index];
  return nullptr;
}

}  // namespace

int real_type(int type) {
  switch (type) {
    case CUDA_C_16F: return CUDA_R_16F;
    case CUDA_C_16BF: return CUDA_R_16BF;
    case CUDA_C_8I: return CUDA_R_8I;
    case CUDA_C_32F: return CUDA_R_32F;
    case CUDA_C_64F: return CUDA_R_64F;
    default: return type;
  }
}

void write_scalar(ValueWriter& out, const void* scalar, int type, int like) {
  const int real = real_type(type);
  const bool is_complex = real != type || real_type(like) != like;
  const size_t size = size_of_real(real);
  if (size == 0 || !is_plain_host_memory(scalar, is_complex ? 2 * size : size))
    return out.scalar(Kind::device_pointer, bits_of(scalar));
  if (!is_complex) return write_real(out, scalar, real);
  out.within(Kind::list, [&] {
    write_real(out, scalar, real);
    write_real(out, static_cast<const char*>(scalar) + size, real);
  });
}

int scale_type_of(const void* descriptor) {
  if (const auto* slot = slot_of(descriptor)) return static_cast<int>(*slot & 0xff);
  return overflowed ? unknown_scalar_type : CUDA_R_32F;
}

void hooks::forget_scale_type(const void* descriptor) noexcept {
  if (auto* slot = slot_of(descriptor)) *slot = 0;
}

void hooks::note_scale_type(bool succeeded, const void* descriptor, int type) noexcept {
  if (!succeeded) return;
  forget_scale_type(descriptor);
  if (type == CUDA_R_32F) return;
  for (size_t index = 0; index < scale_types.size(); ++index) {
    uint64_t empty = 0;
    if (!scale_types[index].compare_exchange_strong(empty, bits_of(descriptor) << 8 | (type & 0xff))) continue;
    size_t used = slots_used;
    while (used <= index && !slots_used.compare_exchange_weak(used, index + 1)) continue;
    return;
  }
  overflowed = true;
}

void hooks::note_scale_type_at(bool succeeded, const void* descriptor, const void* type) noexcept {
  if (succeeded) note_scale_type(true, descriptor, load<int32_t>(type));
}

}  // namespace cudump
