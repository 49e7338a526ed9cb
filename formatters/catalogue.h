// What formatters need to know of a program's past calls. The dump library provides it.
#pragma once

#include <atomic>
#include <span>

#include "trace/calls/kernel.h"

namespace cudump {

struct KnownKernel {
  uint64_t id = 0;
  std::atomic<bool> has_layout = false;  // once set, `kernel.parameters` never changes
  Kernel kernel;
};

class Catalogue {
 public:
  // Asks the driver nothing. A handle that is new gets an id, whose definition may follow.
  virtual KnownKernel* kernel(const void* handle) noexcept = 0;
  // Finds the name and the layout. Unless the driver has just accepted the handle, or once gave it out, it may be
  // garbage and is not passed to the driver.
  virtual void complete(KnownKernel& kernel, const void* handle, bool accepted) noexcept = 0;
  // What cuParamSet* have stored for the kernel.
  virtual std::string staged_parameters(const KnownKernel& kernel) noexcept = 0;
  // Stores an image and gives its hash. `source` is the argument that led to it.
  virtual std::string save_image(const void* source, std::span<const std::string_view> parts,
                                 const std::string& problem) noexcept = 0;

 protected:
  ~Catalogue() = default;
};

// Without one, kernels are plain handles and images are addresses.
inline constinit Catalogue* catalogue = nullptr;

}  // namespace cudump
