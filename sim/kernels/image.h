#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace cudump::sim {

struct Parameter {
  size_t offset;
  size_t size;
};

struct ImageKernel {
  std::string name;
  std::vector<Parameter> parameters;
};

struct ImageGlobal {
  std::string name;
  size_t size;
};

struct Image {
  enum class Format { unknown, ptx, binary };
  Format format = Format::unknown;
  std::string error;  // Empty if the image loads.
  std::vector<ImageKernel> kernels;
  std::vector<ImageGlobal> globals;
};

// A cubin, a fatbin or a fatbin wrapper is accepted by its magic number, and holds whatever can be decoded.
Image read_image(const void* data);

}  // namespace cudump::sim
