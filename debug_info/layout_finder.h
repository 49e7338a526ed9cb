// The layouts of a kernel's parameters, from the debug information of its program or its module.
#pragma once

#include <functional>

#include "base/files.h"
#include "formatters/user/layout.h"
#include "trace/calls/stack.h"

namespace cudump {

class LayoutFinder {
 public:
  using LoadImage = std::function<Result<FileBytes>(const std::string& hash)>;

  explicit LayoutFinder(LoadImage load_image);
  ~LayoutFinder();

  // Only for parameters that the kernel's signature does not explain, and only where the sizes agree. `object` is the
  // file that held its image, or null. Nothing if there is no debug information to look in.
  std::optional<KernelLayouts> find(const Kernel& kernel, const CodeObject* object);

 private:
  class Program;
  class Module;

  LoadImage load_image_;
  std::map<std::array<std::string, 3>, std::unique_ptr<Program>> programs_;
  std::map<std::string, std::unique_ptr<Module>> modules_;
};

}  // namespace cudump
