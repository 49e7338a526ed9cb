#include "dump/memcheck/inspector.h"

#include "formatters/kernels.h"

namespace cudump::memcheck {
namespace {

using Need = Faults::Need;

constexpr Access annotated_input{.output = false, .annotated = true};

}  // namespace

void Inspector::argument(uint8_t index, Role role) {
  argument_ = index;
  role_ = role;
}

Faults::Place Inspector::place() const {
  return [this] {
    std::string text = function_.arguments[argument_].name;
    for (const auto [structure, position] : path_) {
      const Type* type = schema_.type(structure);
      text += type ? fmt::format(".{}", type->fields[position].name) : fmt::format("[{}]", position);
    }
    return text;
  };
}

void Inspector::value(uint64_t bits) {
  if (checks_values()) faults_.check(bits, place());
}

void Inspector::input(const void* bytes, size_t size, Need need) {
  if (checks_values()) faults_.check(bytes, size, need, place());
}

Encoder::Open Inspector::open(Kind /*kind*/, TypeId type) {
  path_.push_back({type, 0});
  return {0, indexed_};
}

void Inspector::index(size_t position) {
  path_.back().position = position;
  ++indexed_;
}

bool Inspector::is_output(Access access) const {
  return (access.output || in_output_ || role_ == Role::may_be_output) && succeeded();
}

bool Inspector::follow(const void* pointer, size_t size, Access access) {
  if (is_before()) {
    if (role_ == Role::believed || !faults_.check(bits_of(pointer), place())) return false;
    // The driver may ignore a pointer that is not annotated, and refuses a null one that it needs.
    if (!pointer || !access.annotated || !faults_.check(pointer, size, Need::addressable, place())) return false;
    return !access.output && role_ == Role::plain && is_readable(pointer, size);
  }
  if (!pointer || !is_readable(pointer, size)) return false;
  if (role_ == Role::always_output || is_output(access)) mark_defined(pointer, size);
  in_output_ |= access.output;
  // An input may point to outputs.
  return succeeded() && role_ != Role::may_be_output;
}

void Inspector::pointed_bytes(const void* bytes, size_t size, Access access) {
  const bool outer = in_output_;
  if (is_defined(size)) follow(bytes, size, access);
  in_output_ = outer;
}

void Inspector::bounded_string(const char* text, size_t limit, Access access) {
  if (!is_defined(limit)) return;
  // The driver may fill all the room that it is given, but writes only up to the end of the string.
  if (is_before() && access.output) return pointed_bytes(text, limit == SIZE_MAX ? 1 : limit, access);
  const size_t size = text ? std::min(readable_string_length(text, std::min(limit, max_string_length)) + 1, limit) : 0;
  if (!is_before()) return pointed_bytes(text, size, access);
  if (follow(text, size, access)) input(text, size, Need::defined);
}

void write_launch_parameters(Inspector& out, const void* kernel, void* const* pointers) {
  if (!out.is_before()) return;
  const KnownKernel* known = kernel_with_layout(kernel, false);
  if (!known) return out.value(bits_of(pointers));
  const std::vector<KernelParameter>& parameters = known->kernel.parameters;
  out.array(pointers, parameters.size(), annotated_input, [&](const void* bytes, size_t index) {
    const auto [offset, size, kind] = parameters[index];
    out.pointed_bytes(bytes, size, annotated_input);
    // A parameter of no known type may be a struct with padding.
    const bool is_number = kind != Kind::word && !has_body(kind) && size <= sizeof(uint64_t);
    if (is_number && is_readable(bytes, size)) out.value(load_number(static_cast<const char*>(bytes), size));
  });
}

void write_node_parameters(Inspector& out, const void* function, const void* kernel, void* const* pointers) {
  write_launch_parameters(out, function ? function : kernel, pointers);
}

void write_extra(Inspector& out, const void* /*function*/, const void* /*kernel*/, void* const* extra) {
  out.value(bits_of(extra));
}

void write_staged_launch(Inspector& out, CUfunction function) { out.value(bits_of(function)); }

// An image's size is in its bytes, so only its start is known to be read.
void write_image(Inspector& out, const void* image) { out.pointed_bytes(image, 1, annotated_input); }

void write_sized_image(Inspector& out, const void* image, size_t size) {
  out.pointed_bytes(image, size, annotated_input);
}

void write_image_file(Inspector& out, const char* path) { out.c_string(path, SIZE_MAX, annotated_input); }

// A value may be an output, or fill half of its pointer.
void write_jit_values(Inspector& out, unsigned count, const CUjit_option* /*options*/, void* const* values) {
  if (count != 0) out.pointed_bytes(values, count * sizeof *values, annotated_input);
}

}  // namespace cudump::memcheck
