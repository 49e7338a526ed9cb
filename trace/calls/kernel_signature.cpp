#include <cxxabi.h>

#include <memory>
#include <optional>

#include "trace/calls/kernel.h"

namespace cudump {
namespace {

std::optional<Kind> kind_of_cpp_type(std::string_view type, size_t size) {
  for (const std::string_view qualifier : {" restrict", " volatile", " const"})
    if (type.ends_with(qualifier)) type.remove_suffix(qualifier.size());
  if (size > sizeof(uint64_t)) return std::nullopt;
  if ((type.ends_with('*') || type.ends_with('&')) && size == sizeof(void*)) return Kind::device_pointer;
  if (type == "bool") return Kind::boolean;
  if (type == "float" && size == sizeof(float)) return Kind::float32;
  if (type == "double" && size == sizeof(double)) return Kind::float64;
  const bool is_unsigned = type.starts_with("unsigned ");
  if (is_unsigned) type.remove_prefix(std::strlen("unsigned "));
  for (const std::string_view integer : {"char", "signed char", "short", "int", "long", "long long"})
    if (type == integer) return is_unsigned ? Kind::unsigned_int : Kind::signed_int;
  return std::nullopt;
}

std::optional<Kind> kind_of_ptx_type(std::string_view type, size_t size) {
  if (type.empty() || size > sizeof(uint64_t)) return std::nullopt;
  if (type == "f32" && size == sizeof(float)) return Kind::float32;
  if (type == "f64" && size == sizeof(double)) return Kind::float64;
  if (type[0] == 's') return Kind::signed_int;
  // A u64 is usually a pointer, and an untyped b32 may be a float.
  return type[0] == 'u' && size < sizeof(uint64_t) ? Kind::unsigned_int : Kind::hex;
}

}  // namespace

std::vector<std::string_view> parameter_types(std::string_view signature) {
  std::vector<std::string_view> types;
  if (!signature.ends_with(')')) return types;
  int brackets = 0, angles = 0;
  for (size_t end = signature.size() - 1, at = end; at-- > 0;) {
    const char c = signature[at];
    brackets += (c == ')' || c == '}' || c == ']') - (c == '(' || c == '{' || c == '[');
    // Inside brackets, < and > may be operators.
    if (brackets == 0) angles += (c == '>') - (c == '<');
    if (brackets >= 0 && (c != ',' || brackets != 0 || angles != 0)) continue;
    std::string_view type = signature.substr(at + 1, end - at - 1);
    if (type.starts_with(' ')) type.remove_prefix(1);
    if (!type.empty()) types.insert(types.begin(), type);
    if (brackets < 0) break;
    end = at;
  }
  return types;
}

std::string kernel_signature(const std::string& name) {
  // Without the prefix, a kernel called "f" would be demangled as the type float.
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> demangled(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                         std::free);
  if (!demangled) return name;
  const std::string_view text = demangled.get();
  return std::string(text.starts_with("void ") ? text.substr(std::strlen("void ")) : text);
}

void assign_parameter_kinds(Kernel& kernel, const std::vector<std::string>& ptx_types) {
  const std::vector<std::string_view> types = parameter_types(kernel.signature);
  const size_t count = kernel.parameters.size();
  for (size_t index = 0; index < count; ++index) {
    KernelParameter& parameter = kernel.parameters[index];
    std::optional<Kind> kind;
    if (types.size() == count) kind = kind_of_cpp_type(types[index], parameter.size);
    if (!kind && ptx_types.size() == count) kind = kind_of_ptx_type(ptx_types[index], parameter.size);
    parameter.kind = kind.value_or(
        parameter.size <= sizeof(uint64_t) && std::has_single_bit(parameter.size) ? Kind::word : Kind::opaque);
  }
}

}  // namespace cudump
