#include "formatters/by_hand.h"

namespace cudump {
namespace {

// Two parallel arrays. The driver may ignore both, so they count as empty unless they can be read.
class JitOptions {
 public:
  JitOptions(unsigned count, const CUjit_option* options, void* const* values)
      : options_(options), values_(values), count_(std::min<size_t>(count, max_list_length)) {
    if (!is_readable(options, count_ * sizeof *options) || !is_readable(values, count_ * sizeof *values)) count_ = 0;
  }

  size_t count() const { return count_; }

  void* value_of(CUjit_option option) const {
    for (size_t index = count_; index-- > 0;)
      if (bits_of(options_[index]) == option) return values_[index];
    return nullptr;
  }

  // A number fills only the low half of its pointer.
  uint32_t number_of(CUjit_option option) const { return static_cast<uint32_t>(bits_of(value_of(option))); }

 private:
  const CUjit_option* options_;
  void* const* values_;
  size_t count_;
};

uint64_t first_bytes(const void* buffer, size_t size) {
  uint64_t bytes = 0;
  if (const size_t readable = readable_prefix(buffer, std::min(size, sizeof bytes)))
    std::memcpy(&bytes, buffer, readable);
  return bytes;
}

JitBefore::Log log_of(const JitOptions& options, CUjit_option buffer, CUjit_option size) {
  return {options.number_of(size), first_bytes(options.value_of(buffer), options.number_of(size))};
}

// Shown after a failure too, but only if the driver wrote to it: else it holds stale bytes.
void write_log(ValueWriter& out, const void* buffer, const JitBefore::Log& before, uint32_t filled) {
  if (filled == before.size && first_bytes(buffer, before.size) == before.start) return out.unread(buffer);
  // A log tells how long compiling took.
  out.within(Kind::varying,
             [&] { out.c_string(static_cast<const char*>(buffer), std::min(filled, before.size), unconfirmed_input); });
}

void write_both(ValueWriter& out, uint32_t before, uint32_t after, bool after_varies) {
  if (!out.succeeded() && before == after) return out.unsigned_int(before);
  out.within(Kind::in_out, [&] {
    out.unsigned_int(before);
    if (after_varies)
      out.within(Kind::varying, [&] { out.unsigned_int(after); });
    else
      out.unsigned_int(after);
  });
}

void write_names(ValueWriter& out, const void* names, uint32_t count) {
  out.array(static_cast<const char* const*>(names), count, unconfirmed_input,
            [&](const char* name, size_t) { out.c_string(name, SIZE_MAX, unconfirmed_input); });
}

void write_value(ValueWriter& out, uint64_t option, void* value, const JitOptions& all, const JitBefore& before) {
  const auto number = static_cast<uint32_t>(bits_of(value));
  switch (option) {
    case CU_JIT_THREADS_PER_BLOCK: return write_both(out, before.threads_per_block, number, false);
    case CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES: return write_both(out, before.info.size, number, true);
    case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: return write_both(out, before.error.size, number, true);
    case CU_JIT_INFO_LOG_BUFFER:
      return write_log(out, value, before.info, all.number_of(CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES));
    case CU_JIT_ERROR_LOG_BUFFER:
      return write_log(out, value, before.error, all.number_of(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES));
    case CU_JIT_WALL_TIME: return out.within(Kind::varying, [&] { out.float32(load<float>(&number)); });
    case CU_JIT_TARGET: return out.typed(Kind::enumeration, type_id<CUjit_target>, number);
    case CU_JIT_FALLBACK_STRATEGY: return out.typed(Kind::enumeration, type_id<CUjit_fallback>, number);
    case CU_JIT_CACHE_MODE: return out.typed(Kind::enumeration, type_id<CUjit_cacheMode>, number);
    case CU_JIT_TARGET_FROM_CUCONTEXT: return out.null();  // takes no value
    case CU_JIT_GLOBAL_SYMBOL_NAMES: return write_names(out, value, all.number_of(CU_JIT_GLOBAL_SYMBOL_COUNT));
    case CU_JIT_REFERENCED_KERNEL_NAMES: return write_names(out, value, all.number_of(CU_JIT_REFERENCED_KERNEL_COUNT));
    case CU_JIT_REFERENCED_VARIABLE_NAMES:
      return write_names(out, value, all.number_of(CU_JIT_REFERENCED_VARIABLE_COUNT));
    case CU_JIT_GLOBAL_SYMBOL_ADDRESSES:
      return out.array(static_cast<void* const*>(value), all.number_of(CU_JIT_GLOBAL_SYMBOL_COUNT), unconfirmed_input,
                       [&](const void* address, size_t) { out.scalar(Kind::host_pointer, bits_of(address)); });
    default:
      // An option that the header lacks may take a pointer.
      return option < CU_JIT_NUM_OPTIONS ? out.unsigned_int(number) : out.unread(value);
  }
}

}  // namespace

void JitBefore::keep(ValueWriter& /*out*/, unsigned count, const void* options, void* const* values) {
  const JitOptions all(count, static_cast<const CUjit_option*>(options), values);
  info = log_of(all, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES);
  error = log_of(all, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  threads_per_block = all.number_of(CU_JIT_THREADS_PER_BLOCK);
}

JitLog error_log_in(unsigned count, const CUjit_option* options, void* const* values) {
  const JitOptions all(count, options, values);
  return {static_cast<const char*>(all.value_of(CU_JIT_ERROR_LOG_BUFFER)),
          all.number_of(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)};
}

void write_jit_values(ValueWriter& out, unsigned count, const CUjit_option* options, void* const* values,
                      const JitBefore& before) {
  const JitOptions all(count, options, values);
  if (!values || (all.count() == 0 && count != 0)) return out.unread(values);
  out.within(Kind::list, [&] {
    for (size_t index = 0; index < all.count(); ++index)
      write_value(out, bits_of(options[index]), values[index], all, before);
  });
}

}  // namespace cudump
