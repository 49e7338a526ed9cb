// PyTorch's caching allocator tells two functions of libc10 of what it does, whether or not a profiler listens.
#include "dump/tensors/pytorch.h"

#include <algorithm>
#include <array>

#include "dump/attach/attach.h"
#include "dump/record/settings.h"
#include "dump/tensors/events.h"

namespace cudump::tensors {
namespace {

// As c10::Device.
struct Device {
  int8_t type, index;

  bool is_gpu() const { return type == 1; }
};

// A process may hold several copies of the library, and each needs a wrapper that leads back to it.
constexpr size_t most_copies = 4;
using Originals = std::array<uintptr_t, most_copies>;
constinit Originals usage_originals{}, refusal_originals{};

template <size_t copy>
[[gnu::hot]] void report_usage(void* block, int64_t size, size_t allocated, size_t reserved, Device device) {
  if (device.is_gpu() && size > 0) record(TensorEvent::Kind::born, block, size, device.index);
  if (device.is_gpu() && size < 0) record(TensorEvent::Kind::freed, block, 0, device.index);
  reinterpret_cast<decltype(&report_usage<copy>)>(usage_originals[copy])(block, size, allocated, reserved, device);
}

template <size_t copy>
void report_refusal(int64_t size, size_t allocated, size_t reserved, Device device) {
  if (device.is_gpu()) record(TensorEvent::Kind::refused, nullptr, size, device.index);
  reinterpret_cast<decltype(&report_refusal<copy>)>(refusal_originals[copy])(size, allocated, reserved, device);
}

// False if the object does not define it.
template <class Function>
bool interpose(std::string_view name, const std::array<Function*, most_copies>& wrappers, Originals& originals,
               const ElfObject& object, std::span<const ElfObject> objects) {
  Elf64_Sym* const symbol = object.find_definition(name);
  if (!symbol) return false;
  const uintptr_t address = object.base() + symbol->st_value;
  if (is_own_code(reinterpret_cast<void*>(address))) return true;
  const auto is_unused = [&](uintptr_t original) {
    return original == address ||
           std::ranges::none_of(objects, [&](const auto& one) { return one.contains(original); });
  };
  const auto copy = static_cast<size_t>(std::ranges::find_if(originals, is_unused) - originals.begin());
  Result<> redirected = fail("more than {} copies of it are loaded", most_copies);
  if (copy < most_copies) {
    originals[copy] = address;
    redirected = object.redirect(*symbol, reinterpret_cast<uintptr_t>(wrappers[copy]), objects);
  }
  if (!redirected)
    warn_when_recording(fmt::format("the tensors of {} are not recorded: {}", object.path(), redirected.error()));
  return true;
}

}  // namespace

void note_libraries(std::span<const ElfObject> objects) {
  if (!settings().records_tensors()) return;
  // The names spell out the parameters' types, so a version with other ones has other names.
  constexpr std::string_view usage = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE",
                             refusal = "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE";
  constexpr std::array on_usage{report_usage<0>, report_usage<1>, report_usage<2>, report_usage<3>};
  constexpr std::array on_refusal{report_refusal<0>, report_refusal<1>, report_refusal<2>, report_refusal<3>};
  for (const ElfObject& object : objects) {
    if (interpose(usage, on_usage, usage_originals, object, objects))
      interpose(refusal, on_refusal, refusal_originals, object, objects);
    else if (object.soname() == "libc10.so" || std::string_view(object.path()).ends_with("/libc10.so"))
      warn_when_recording("tensors are not recorded: cudump does not know this version of PyTorch's libc10");
  }
}

}  // namespace cudump::tensors
