// What a cubin or PTX text defines.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cudump::modules {

struct Parameter {
  uint32_t offset;
  uint32_t size;
  std::string ptx_type;  // Such as "f32" or "u64". Empty for an aggregate, or where there is no PTX.
};

struct KernelLayout {
  std::string name;
  std::vector<Parameter> parameters;
};

struct Global {
  std::string name;
  uint64_t size;
};

struct Symbols {
  std::vector<KernelLayout> kernels;
  std::vector<Global> globals;
};

}  // namespace cudump::modules
