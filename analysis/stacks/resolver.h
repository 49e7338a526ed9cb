// Frames to functions, files and lines, from the files on this machine's disk.
#pragma once

#include "formatters/render/stack_text.h"

namespace cudump {

// It opens a file when a frame first needs it, and only uses one that is the build that was recorded.
class Resolver {
 public:
  Resolver();
  ~Resolver();

  // It must not outlive the resolver.
  StackFormat format(size_t limit = SIZE_MAX);
  // For the user: the files that have been found missing or changed since the last time.
  std::vector<std::string> take_problems();

  std::span<const SourcePlace> resolve(const Frame& frame);
  // Before frames of another StackTable, whose objects may lie where those of the last one did.
  void forget_objects() { binary_of_.clear(); }

 private:
  class Binary;

  std::map<std::array<std::string, 3>, std::unique_ptr<Binary>> binaries_;  // processes share them
  std::unordered_map<const CodeObject*, Binary*> binary_of_;
  std::vector<std::string> problems_;
};

}  // namespace cudump
