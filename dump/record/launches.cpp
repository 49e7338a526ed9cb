#include "dump/record/launches.h"

#include "api/display.h"
#include "dump/record/clock.h"
#include "dump/record/write_records.h"
#include "trace/calls/python_stack.h"

namespace cudump {
namespace {

// Stores values with no test for room.
class FixedWriter {
 public:
  explicit FixedWriter(char* start) : at_(start) {}
  char* end() const { return at_; }

  template <class Number>
  void number(Kind kind, Number bits) {
    *at_ = static_cast<char>(static_cast<unsigned>(kind) << 3 | std::min<unsigned>(sizeof bits, 7));
    std::memcpy(at_ + 1, &bits, sizeof bits);
    at_ += 1 + sizeof bits;
  }

  template <class Number>
  void typed(Kind kind, TypeId type, Number bits) {
    number(kind, bits);
    std::memcpy(at_, &type, sizeof type);
    at_ += sizeof type;
  }

  void python_stack(uint32_t id) {
    constexpr std::string_view key = python_tag;
    number(Kind::map, static_cast<uint8_t>(2 + key.size() + 1 + sizeof id));
    number(Kind::text, static_cast<uint8_t>(key.size()));
    at_ += key.copy(at_, key.size());
    number(Kind::unsigned_int, id);
  }

  void parameter(const KernelParameter& parameter, const char* bytes) {
    const bool is_signed = parameter.kind == Kind::signed_int;
    const uint32_t size = parameter.size;
    if (has_body(parameter.kind)) {
      number(parameter.kind, static_cast<uint16_t>(size));
      std::memcpy(at_, bytes, size);
      at_ += size;
    } else if (size == sizeof(uint64_t)) {
      number(parameter.kind, is_signed ? zigzag(load<int64_t>(bytes)) : load<uint64_t>(bytes));
    } else if (size == sizeof(uint32_t)) [[likely]] {
      number(parameter.kind, is_signed ? static_cast<uint32_t>(zigzag(load<int32_t>(bytes))) : load<uint32_t>(bytes));
    } else {
      const unsigned unused = 64 - 8 * size;
      const uint64_t bits = load_number(bytes, size);
      number(parameter.kind,
             static_cast<uint32_t>(is_signed ? zigzag(static_cast<int64_t>(bits << unused) >> unused) : bits));
    }
  }

 private:
  char* at_;
};

bool fits_fixed_widths(const KernelParameter& parameter) {
  return has_body(parameter.kind) || parameter.size == sizeof(uint64_t) || parameter.size - 1 < sizeof(uint32_t);
}

// The end of what it has written, or nothing if the launch needs its formatters.
[[gnu::always_inline]] inline char* write_arguments(std::span<char> room, const LaunchArguments& launch,
                                                    const KnownKernel& kernel, uint32_t python_stack) {
  constexpr size_t all_but_parameters = 128, most_around_parameter = 8, behind_parameters = 16;
  constexpr uint8_t kernel_size = 1 + sizeof(uint64_t) + sizeof(TypeId) + 1 + sizeof(uint32_t);
  const std::vector<KernelParameter>& parameters = kernel.kernel.parameters;
  const LiveStack stack;
  if (room.size() < all_but_parameters || !launch.parameters ||
      !stack.can_read(launch.parameters, parameters.size() * sizeof(void*))) [[unlikely]]
    return nullptr;

  FixedWriter out(room.data());
  const auto id = static_cast<uint32_t>(kernel.id);
  out.number(Kind::kernel, kernel_size);
  out.typed(Kind::handle, type_id<CUfunction>, bits_of(launch.function));
  out.number(Kind::unsigned_int, id);
#pragma GCC unroll 7
  for (const unsigned number : launch.shape) out.number(Kind::unsigned_int, number);
  out.typed(Kind::handle, type_id<CUstream>, bits_of(launch.stream));

  FixedWriter list(out.end());
  out.number(Kind::parameters, uint32_t{0});
  const char *const first = out.end(), *const limit = &room.back() - behind_parameters;
  out.number(Kind::unsigned_int, id);
  void* const* pointer = launch.parameters;
  for (const KernelParameter& parameter : parameters) {
    const auto* const bytes = static_cast<const char*>(*pointer);
    ++pointer;
    const bool has_room = parameter.size + most_around_parameter <= static_cast<size_t>(limit - out.end());
    if (!has_room || !fits_fixed_widths(parameter) || !stack.can_read(bytes, parameter.size)) [[unlikely]]
      return nullptr;
    out.parameter(parameter, bytes);
  }
  list.number(Kind::parameters, static_cast<uint32_t>(out.end() - first));
  out.number(Kind::unread, uint8_t{0});
  if (python_stack != 0) [[likely]]
    out.python_stack(python_stack);
  return out.end();
}

[[gnu::always_inline]] inline bool make_launch(LaunchArguments& launch, void* target) {
  const auto& [grid_x, grid_y, grid_z, block_x, block_y, block_z, shared] = launch.shape;
  launch.returned = reinterpret_cast<decltype(&cuLaunchKernel)>(target)(
      static_cast<CUfunction>(launch.function), grid_x, grid_y, grid_z, block_x, block_y, block_z, shared,
      static_cast<CUstream>(launch.stream), launch.parameters, launch.extra);
  return launch.returned == CUDA_SUCCESS;
}

[[gnu::noinline]] void write_any_leave(Lane& lane, const Wrapper& wrapper, void* args, bool succeeded, uint64_t end,
                                       uint16_t kernel) {
  write_leave(lane, wrapper, args, succeeded, end, 0, {.kernel = kernel},
              [&](ValueWriter& out) { write_late_tags(out, lane); });
}

}  // namespace

[[gnu::hot]] void intercept_launch_arguments(const Wrapper& wrapper, LaunchArguments& launch, void* target,
                                             FunctionId id) {
  void* const args = &launch;
  Lane* const lane = launch.extra ? nullptr : ordinary_lane();
  if (!lane) [[unlikely]]
    return intercept(wrapper, args, target);
  start_writing(*lane);
  const KnownKernel* const kernel = lane->kernels.find(launch.function);
  const std::span<char> room = lane->writer.room();
  const char* written = nullptr;
  if (kernel && kernel->has_layout.load(std::memory_order_acquire) && !lane->writer.is_full()) [[likely]]
    written = write_arguments(room, launch, *kernel, lane->python.find());
  if (!written) [[unlikely]] {
    stop_writing(*lane);
    return intercept(wrapper, args, target);
  }
  lane->writer.commit_in_place({RecordKind::enter, 0, id, static_cast<uint32_t>(written - room.data()), ticks()});
  lane->outermost_frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  lane->depth = 1;
  this_thread.open = {id, target};
  stop_writing(*lane);

  if (lane->has_launch_hooks) [[unlikely]]
    wrapper.before(args, false);
  const bool succeeded = make_launch(launch, target);
  tell_of_work(*lane);
  const uint64_t end = ticks();
  if (lane->has_launch_hooks) [[unlikely]]
    wrapper.after(args, succeeded);
  const auto kin = static_cast<uint16_t>(kernel->id);
  start_writing(*lane);
  if (succeeded && !lane->writer.is_full() && !lane->has_late) [[likely]] {
    FixedWriter result(lane->writer.room().data());
    result.typed(Kind::enumeration, type_id<CUresult>, uint8_t{CUDA_SUCCESS});
    lane->writer.commit_in_place({RecordKind::succeeded, 0, kin, 2 + sizeof(TypeId), end});
  } else {
    write_any_leave(*lane, wrapper, args, succeeded, end, kin);
  }
  lane->depth = 0;
  this_thread.open.target = nullptr;
  stop_writing(*lane);
}

}  // namespace cudump
