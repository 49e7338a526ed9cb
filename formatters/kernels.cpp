#include "formatters/kernels.h"

#include "trace/format/record.h"

namespace cudump {
namespace {

KnownKernel* find_kernel(ValueWriter& out, const void* handle) {
  if (handle != out.last_handle) out.last_kernel = catalogue && handle ? catalogue->kernel(handle) : nullptr;
  out.last_handle = handle;
  return out.last_kernel;
}

const KnownKernel* find_layout(ValueWriter& out, const void* handle) {
  KnownKernel* known = find_kernel(out, handle);
  if (!known || known->has_layout.load(std::memory_order_acquire)) return known;
  if (out.may_ask_driver() && kernel_with_layout(handle, out.succeeded())) return known;
  out.is_incomplete = out.needs_layout = true;
  return nullptr;
}

void write_pointed(ValueWriter& out, const void* handle, void* const* pointers, Access access) {
  const KnownKernel* known = find_layout(out, handle);
  if (!known || !out.can_read(pointers, known->kernel.parameters.size() * sizeof *pointers, access))
    return out.unread(pointers);
  out.within(Kind::parameters, [&] {
    out.unsigned_int(known->id);
    for (const KernelParameter& parameter : known->kernel.parameters) {
      const auto* bytes = static_cast<const char*>(*pointers++);
      if (out.can_read(bytes, parameter.size, access))
        write_parameter(out, parameter.kind, {bytes, parameter.size});
      else
        out.unread(bytes);
    }
  });
}

void write_block(ValueWriter& out, const KnownKernel* known, std::string_view block) {
  if (!known) return out.blob(Kind::opaque, block);
  out.within(Kind::parameters, [&] {
    out.unsigned_int(known->id);
    for (const KernelParameter& parameter : known->kernel.parameters) {
      if (parameter.offset >= block.size()) break;
      const std::string_view bytes = block.substr(parameter.offset, parameter.size);
      write_parameter(out, bytes.size() == parameter.size ? parameter.kind : Kind::opaque, bytes);
    }
  });
}

}  // namespace

const KnownKernel* kernel_with_layout(const void* handle, bool accepted) {
  KnownKernel* known = catalogue && handle ? catalogue->kernel(handle) : nullptr;
  if (!known) return nullptr;
  if (!known->has_layout.load(std::memory_order_acquire)) catalogue->complete(*known, handle, accepted);
  return known->has_layout.load(std::memory_order_acquire) ? known : nullptr;
}

void write_kernel(ValueWriter& out, TypeId type, const void* handle) {
  const KnownKernel* known = find_kernel(out, handle);
  if (!known) return out.typed(Kind::handle, type, bits_of(handle));
  out.within(Kind::kernel, [&] {
    out.typed(Kind::handle, type, bits_of(handle));
    out.unsigned_int(known->id);
  });
}

void write_launch_parameters(ValueWriter& out, const void* kernel, void* const* pointers) {
  write_pointed(out, kernel, pointers, {.output = false, .annotated = true});
}

void write_node_parameters(ValueWriter& out, const void* function, const void* kernel, void* const* pointers) {
  write_pointed(out, function ? function : kernel, pointers, unconfirmed_input);
}

void write_extra(ValueWriter& out, const void* function, const void* kernel, void* const* extra) {
  constexpr size_t most_entries = 16;
  if (!extra || !is_readable(extra, sizeof *extra)) return out.unread(extra);
  size_t words = 0;
  const size_t* size = nullptr;
  for (; words < 2 * most_entries && out.peek(extra + words) != CU_LAUNCH_PARAM_END; words += 2)
    if (extra[words] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = static_cast<const size_t*>(out.peek(extra + words + 1));

  out.within(Kind::map, [&] {
    for (size_t word = 0; word < words; word += 2) {
      const void* value = out.peek(extra + word + 1);
      if (extra[word] == CU_LAUNCH_PARAM_BUFFER_SIZE) {
        out.key("CU_LAUNCH_PARAM_BUFFER_SIZE");
        out.pointee(static_cast<const size_t*>(value), unconfirmed_input,
                    [&](size_t bytes) { out.unsigned_int(bytes); });
      } else if (extra[word] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
        out.key("CU_LAUNCH_PARAM_BUFFER_POINTER");
        const size_t length = std::min(out.peek(size), largest_parameter_block);
        if (size && out.can_read(value, length, unconfirmed_input))
          write_block(out, find_layout(out, function ? function : kernel), {static_cast<const char*>(value), length});
        else
          out.unread(value);
      } else {
        out.scalar(Kind::hex, bits_of(extra[word]));
        out.scalar(Kind::host_pointer, bits_of(value));
      }
    }
  });
}

void write_staged_launch(ValueWriter& out, CUfunction function) {
  Display<CUfunction>::write(out, function);
  const KnownKernel* known = out.succeeded() ? kernel_with_layout(function, out.succeeded()) : nullptr;
  if (!known) return;
  out.index(notes_index);
  out.within(Kind::map, [&] {
    out.key("parameters");
    write_block(out, known, catalogue->staged_parameters(*known));
  });
}

}  // namespace cudump
