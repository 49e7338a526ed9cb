// A CUDA driver, loaded at run time.
#pragma once

#include <cuda.h>

#include <functional>
#include <vector>

#include "trace/result.h"

// The header's macros turn a function's name into that of its current version.
#define CUDUMP_SYMBOL(function) #function
#define CUDUMP_CALL(driver, function, ...) (driver).call<decltype(function)>(CUDUMP_SYMBOL(function), __VA_ARGS__)

namespace cudump::replay {

class Driver {
 public:
  // With no path, the one that the loader finds. It is never unloaded.
  static Result<Driver> load(const std::string& path);
  // Makes the device's primary context current.
  Result<> start(int ordinal);

  template <class Function, class... Arguments>
  Result<> call(const char* name, Arguments... arguments) const {
    auto* const function = reinterpret_cast<Function*>(find(name));
    return function ? check(name, function(arguments...)) : fail("the driver lacks {}", name);
  }
  void* find(const char* name) const;
  CUdevice device() const { return device_; }

 private:
  Result<> check(const char* function, CUresult result) const;

  void* library_ = nullptr;
  CUdevice device_ = 0;
};

// Gives back what was taken from the driver, the newest first.
class Releases {
 public:
  Releases() = default;
  Releases(const Releases&) = delete;
  Releases& operator=(const Releases&) = delete;
  ~Releases() {
    for (; !releases_.empty(); releases_.pop_back()) releases_.back()();
  }

  void add(std::function<Result<>()> release) { releases_.push_back(std::move(release)); }

 private:
  std::vector<std::function<Result<>()>> releases_;
};

}  // namespace cudump::replay
