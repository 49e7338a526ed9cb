#pragma once

#include <vector>

#include "trace/format/rewrite.h"

namespace cudump {

constexpr size_t largest_parameter_block = 32764;

struct KernelParameter {
  uint32_t offset = 0, size = 0;
  // How its bytes are shown. With no known type, that is a word or, above 8 bytes, opaque.
  Kind kind = Kind::opaque;
};

// Values of kind kernel and parameters refer to one of these by id. Id 0 is a kernel that nothing is known of.
struct Kernel {
  std::string name;       // as in the image
  std::string signature;  // demangled
  std::string image;      // its hash, if known
  std::vector<KernelParameter> parameters;
  // Where debug information may say more of the parameters.
  uint64_t object = 0;  // the id of the program or library that holds the image
  bool image_has_debug_info = false;

  // By its symbol, its signature, or that without the parameters. A name pasted whole matches itself, although the
  // brackets of a signature mean something in a glob.
  bool matches(const std::string& glob) const;
  // The keys and values of its definition record, and back.
  void write(Encoder& out) const;
  static Kernel read(const Value& definition);
};

// A parameter's bytes as a value of a kind, and the same bytes again from that value.
void write_parameter(Encoder& out, Kind kind, std::string_view bytes);
std::string parameter_bytes(const Value& value, size_t size);

// The demangled name without its "void ", or the name itself if it is not mangled.
std::string kernel_signature(const std::string& name);

// The parts of its last parenthesis.
std::vector<std::string_view> parameter_types(std::string_view signature);

// Gives each parameter a kind: from the signature, else from its PTX type (if `ptx_types` has one for each), else
// by its size.
void assign_parameter_kinds(Kernel& kernel, const std::vector<std::string>& ptx_types);

}  // namespace cudump
