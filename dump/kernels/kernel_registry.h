#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>

#include "base/files.h"
#include "formatters/catalogue.h"
#include "trace/calls/kernel.h"

namespace cudump {

struct Image {
  std::string hash;
  std::filesystem::path file;  // where it is stored, or else
  FileBytes copy;
  uint64_t object = 0;  // the program or library that it is part of
  bool has_debug_info = false;

  FileBytes bytes() const { return file.empty() ? copy : map_file(file).value_or(FileBytes{}); }
};

struct RegisteredKernel : KnownKernel {
  const void* owner = nullptr;
  std::shared_ptr<const Image> image;
  bool genuine = false;  // the driver gave the handle out
  int attempts = 0;      // at finding the layout
  std::string staged;
};

// A lane's recent look-ups, so that a launch takes no lock.
struct KernelCache {
  struct Entry {
    const void* handle;
    RegisteredKernel* kernel;
  };
  uint64_t epoch = 0;
  std::array<Entry, 256> entries{};

  Entry& entry_for(const void* handle) {
    return entries[(reinterpret_cast<uintptr_t>(handle) * 0x9e3779b97f4a7c15 >> 40) % entries.size()];
  }
  RegisteredKernel* find(const void* handle);
};

// Which kernel each handle stands for now. Use it under the state lock.
struct KernelRegistry {
  struct Owner {
    const void* root;  // the library, for its module
    std::shared_ptr<const Image> image;
  };

  static KernelRegistry& get();
  // In the child of a fork, whose trace has none of the definitions.
  static void forget();
  // Changes whenever a handle comes to mean something else. Needs no lock.
  [[gnu::visibility("hidden")]] static std::atomic<uint64_t> epoch;

  RegisteredKernel& find_or_add(const void* handle);
  RegisteredKernel& add(const void* handle, const void* owner);
  void bind(const void* handle, RegisteredKernel& kernel);
  static void define(const RegisteredKernel& kernel);

  // Never shrinks: other threads may be reading a kernel that has just been unloaded.
  std::deque<RegisteredKernel> kernels;
  std::unordered_map<const void*, RegisteredKernel*> by_handle;
  std::unordered_map<const void*, Owner> owners;
  // Images between their saving and the end of the call that loads them, by thread.
  std::map<pthread_t, std::pair<const void*, std::shared_ptr<const Image>>> loading;
};

inline RegisteredKernel* KernelCache::find(const void* handle) {
  const Entry& entry = entry_for(handle);
  return entry.handle == handle && epoch == KernelRegistry::epoch.load(std::memory_order_acquire) ? entry.kernel
                                                                                                  : nullptr;
}

// Makes the formatters use the registry.
void install_catalogue();

// `handle` is a CUkernel or a CUfunction. Empty if the driver cannot say.
std::string query_kernel_name(const void* handle);
std::optional<std::vector<KernelParameter>> query_kernel_layout(const void* handle);

}  // namespace cudump
