#include "trace/calls/kernel.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace cudump {
namespace {

// "f<int>" of "f<int>(int (*)())".
std::string without_parameters(const std::string& signature) {
  if (!signature.ends_with(')')) return signature;
  int depth = 0;
  for (size_t at = signature.size(); at-- > 0;) {
    depth += (signature[at] == ')') - (signature[at] == '(');
    if (depth == 0) return signature.substr(0, at);
  }
  return signature;
}

}  // namespace

bool Kernel::matches(const std::string& glob) const {
  return std::ranges::any_of(std::array{name, signature, without_parameters(signature)},
                             [&](const std::string& form) { return glob == form || glob_matches(glob, form); });
}

void Kernel::write(Encoder& out) const {
  out.key("name").string(name);
  out.key("signature").string(signature);
  out.key("image").text(image);
  if (object != 0) out.key("object").unsigned_int(object);
  if (image_has_debug_info) out.key("debug").boolean(true);
  const auto list = out.key("parameters").open(Kind::list);
  for (const KernelParameter& parameter : parameters) {
    const auto triple = out.open(Kind::list);
    for (const uint32_t number : {parameter.offset, parameter.size, static_cast<uint32_t>(parameter.kind)})
      out.unsigned_int(number);
    out.close(triple);
  }
  out.close(list);
}

Kernel Kernel::read(const Value& definition) {
  Kernel kernel{std::string(definition.find("name").body), std::string(definition.find("signature").body),
                std::string(definition.find("image").body)};
  kernel.object = definition.find("object").bits;
  kernel.image_has_debug_info = definition.find("debug").bits != 0;
  for_each_child(definition.find("parameters"), [&](const Value& triple) {
    const uint64_t kind = triple.at(2).bits;
    kernel.parameters.push_back({static_cast<uint16_t>(triple.at(0).bits), static_cast<uint16_t>(triple.at(1).bits),
                                 kind <= static_cast<uint64_t>(Kind::word) ? static_cast<Kind>(kind) : Kind::opaque});
  });
  return kernel;
}

void write_parameter(Encoder& out, Kind kind, std::string_view bytes) {
  if (has_body(kind)) return out.blob(kind, bytes);
  if (bytes.empty() || bytes.size() > sizeof(uint64_t)) return out.blob(Kind::opaque, bytes);
  const uint64_t bits = bytes.size() == 8 ? load<uint64_t>(bytes.data()) : load_number(bytes.data(), bytes.size());
  const auto unused = static_cast<unsigned>(64 - 8 * bytes.size());
  if (kind == Kind::signed_int)
    out.signed_int(static_cast<int64_t>(bits << unused) >> unused);
  else
    out.scalar(kind, bits);
}

std::string parameter_bytes(const Value& value, size_t size) {
  if (has_body(value.kind)) return std::string(value.body);
  return {reinterpret_cast<const char*>(&value.bits), std::min(size, sizeof value.bits)};
}

}  // namespace cudump
