#include "dump/kernels/kernel_registry.h"
#include "dump/libraries/optional_api.h"
#include "dump/record/slow_path.h"
#include "formatters/kernels.h"
#include "trace/calls/kernel.h"

namespace cudump {
namespace {

struct Found {
  uint64_t id = 0;               // 0 if nothing is known
  const void* handle = nullptr;  // the driver's, once the kernel is loaded
};

// A program may register tens of thousands and launch few, so each costs a name until it is used.
struct HostFunction {
  std::string name;
  Found found;
  uint64_t epoch = 0;
};

// Used under the state lock. Never destroyed: calls come from destructors at exit.
std::unordered_map<const void*, HostFunction>& host_functions() {
  static auto& functions = *new std::unordered_map<const void*, HostFunction>;
  return functions;
}

// The runtime loads a kernel when it is first used, so of several with one name, the newest is meant.
Found newest_loaded(const std::string& name) {
  Found newest;
  for (const auto& [handle, kernel] : KernelRegistry::get().by_handle)
    if (kernel->genuine && kernel->id > newest.id && kernel->kernel.name == name) newest = {kernel->id, handle};
  return newest;
}

uint64_t define_by_name(const std::string& name) {
  auto& kernels = KernelRegistry::get().kernels;
  RegisteredKernel& kernel = kernels.emplace_back();
  kernel.id = kernels.size();
  kernel.kernel.name = name;
  kernel.kernel.signature = kernel_signature(name);
  KernelRegistry::define(kernel);
  return kernel.id;
}

Found find_kernel(const void* function) noexcept {
  Found found;
  with_lock([&] {
    const auto& by_handle = KernelRegistry::get().by_handle;
    if (const auto known = by_handle.find(function); known != by_handle.end() && !known->second->kernel.name.empty()) {
      found = {known->second->id, function};
      return;
    }
    const auto registered = host_functions().find(function);
    if (registered == host_functions().end()) return;
    HostFunction& host = registered->second;
    if (host.epoch != KernelRegistry::epoch) host.found = {};
    host.epoch = KernelRegistry::epoch;
    if (!host.found.handle) {
      if (const Found loaded = newest_loaded(host.name); loaded.handle) host.found = loaded;
      if (host.found.id == 0) host.found.id = define_by_name(host.name);
    }
    found = host.found;
  });
  return found;
}

}  // namespace

void hooks::host_function_registered(const void* function, const char* name) noexcept {
  if (name) with_lock([&] { host_functions()[function] = {name}; });
}

void hooks::host_function_aliased(bool succeeded, const void* handle_output, const void* function) noexcept {
  if (!succeeded || !handle_output) return;
  with_lock([&] {
    if (const auto found = host_functions().find(function); found != host_functions().end()) {
      HostFunction alias = found->second;
      host_functions()[load<const void*>(handle_output)] = std::move(alias);
    }
  });
}

void write_runtime_kernel(ValueWriter& out, const void* function) noexcept {
  // The runtime loads a kernel when it is first used.
  out.postpone();
  const Found found = out.is_before() ? Found{} : find_kernel(function);
  if (found.id == 0) return out.scalar(Kind::host_pointer, bits_of(function));
  out.within(Kind::kernel, [&] {
    out.typed(Kind::handle, type_id<CUfunction>, bits_of(function));
    out.unsigned_int(found.id);
  });
}

void write_runtime_parameters(ValueWriter& out, const void* function, void* const* pointers) noexcept {
  out.postpone();
  if (out.is_before()) return out.unread(pointers);
  // The kernel was found by its name, so the reads are checked.
  write_node_parameters(out, find_kernel(function).handle, nullptr, pointers);
}

}  // namespace cudump
