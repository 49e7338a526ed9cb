#include "dump/kernels/kernel_registry.h"

#include "dump/kernels/kernel_hooks.h"
#include "dump/record/recording.h"
#include "dump/record/slow_path.h"
#include "formatters/checked_read.h"
#include "trace/calls/kernel.h"

namespace cudump {
namespace {

constinit KernelRegistry* the_registry = nullptr;

const void* handle_at(const void* output, size_t index = 0) { return static_cast<const void* const*>(output)[index]; }

}  // namespace

[[gnu::section(".data.hot")]] constinit std::atomic<uint64_t> KernelRegistry::epoch = 0;

KernelRegistry& KernelRegistry::get() {
  if (!the_registry) the_registry = new KernelRegistry;
  return *the_registry;
}

void KernelRegistry::forget() {
  keep_reachable(std::exchange(the_registry, nullptr));
  ++epoch;
}

void KernelRegistry::bind(const void* handle, RegisteredKernel& kernel) {
  RegisteredKernel* const before = std::exchange(by_handle[handle], &kernel);
  if (before && before != &kernel) ++epoch;
}

RegisteredKernel& KernelRegistry::add(const void* handle, const void* owner) {
  RegisteredKernel& kernel = kernels.emplace_back();
  kernel.id = kernels.size();
  if (const auto found = owners.find(owner); found != owners.end()) {
    kernel.owner = found->second.root;
    kernel.image = found->second.image;
  }
  if (kernel.image) {
    kernel.kernel.image = kernel.image->hash;
    kernel.kernel.object = kernel.image->object;
    kernel.kernel.image_has_debug_info = kernel.image->has_debug_info;
  }
  bind(handle, kernel);
  return kernel;
}

RegisteredKernel& KernelRegistry::find_or_add(const void* handle) {
  const auto found = by_handle.find(handle);
  return found != by_handle.end() ? *found->second : add(handle, nullptr);
}

void KernelRegistry::define(const RegisteredKernel& kernel) {
  Recording::get().define("kernel", [&](Encoder& out) {
    out.key("id").unsigned_int(kernel.id);
    kernel.kernel.write(out);
  });
}

void hooks::owner_loaded(bool succeeded, const void* owner_output, const void* image_source) noexcept {
  with_lock([&] {
    KernelRegistry& registry = KernelRegistry::get();
    auto loading = registry.loading.extract(pthread_self());
    if (!succeeded || !is_readable(owner_output, sizeof(void*))) return;
    const void* owner = handle_at(owner_output);
    // A module goes with its context, with no call of its own, and its handle comes again.
    if (registry.owners.contains(owner)) owner_unloading(owner);
    const bool is_ours = loading && loading.mapped().first == image_source;
    registry.owners[owner] = {owner, is_ours ? loading.mapped().second : nullptr};
  });
}

void hooks::owner_derived(bool succeeded, const void* owner_output, const void* library) noexcept {
  if (!succeeded || !owner_output) return;
  with_lock([&] {
    auto& owners = KernelRegistry::get().owners;
    if (owners.contains(library)) owners[handle_at(owner_output)] = owners.at(library);
  });
}

void hooks::owner_unloading(const void* owner) noexcept {
  with_lock([&] {
    KernelRegistry& registry = KernelRegistry::get();
    // A kernel of unknown origin may be this owner's. If not, its next launch finds its name again.
    std::erase_if(registry.by_handle,
                  [&](const auto& entry) { return entry.second->owner == owner || !entry.second->owner; });
    std::erase_if(registry.owners, [&](const auto& entry) { return entry.second.root == owner; });
    ++KernelRegistry::epoch;
  });
}

void hooks::kernel_named(bool succeeded, const void* kernel_output, const void* owner, const char* name) noexcept {
  if (!succeeded || !kernel_output || !name) return;
  with_lock([&] {
    KernelRegistry& registry = KernelRegistry::get();
    const auto known = registry.by_handle.find(handle_at(kernel_output));
    if (known != registry.by_handle.end() && known->second->owner && known->second->kernel.name == name) return;
    RegisteredKernel& kernel = registry.add(handle_at(kernel_output), owner);
    kernel.genuine = true;
    kernel.kernel.name = name;
    kernel.kernel.signature = kernel_signature(name);
    KernelRegistry::define(kernel);
  });
}

void hooks::kernel_derived(bool succeeded, const void* function_output, const void* kernel) noexcept {
  if (!succeeded || !function_output) return;
  with_lock([&] {
    KernelRegistry& registry = KernelRegistry::get();
    registry.bind(handle_at(function_output), registry.find_or_add(kernel));
  });
}

void hooks::kernels_listed(bool succeeded, const void* kernels_output, size_t count, const void* owner) noexcept {
  if (!succeeded) return;
  with_lock([&] {
    KernelRegistry& registry = KernelRegistry::get();
    // The driver may have filled only some of them, so none counts as genuine.
    const size_t readable = readable_prefix(kernels_output, count * sizeof(void*)) / sizeof(void*);
    for (size_t index = 0; index < readable; ++index)
      if (!registry.by_handle.contains(handle_at(kernels_output, index)))
        registry.add(handle_at(kernels_output, index), owner);
  });
}

void hooks::parameter_staged(bool succeeded, const void* kernel, int offset, const void* bytes, size_t size) noexcept {
  if (!succeeded || offset < 0 || offset + size > largest_parameter_block || !is_readable(bytes, size)) return;
  with_lock([&] {
    std::string& staged = KernelRegistry::get().find_or_add(kernel).staged;
    staged.resize(std::max(staged.size(), offset + size));
    std::memcpy(&staged[offset], bytes, size);
  });
}

}  // namespace cudump
