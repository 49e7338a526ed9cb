// Answers the formatters' questions about kernels and images.
#include "dump/kernels/kernel_registry.h"
#include "dump/record/lanes.h"
#include "dump/record/recording.h"
#include "dump/record/slow_path.h"
#include "dump/stacks/stacks.h"
#include "modules/kernels.h"
#include "trace/calls/kernel.h"
#include "trace/format/blobs.h"

namespace cudump {
namespace {

// An image that is not stored is kept in memory for the types and layouts in it, up to this size.
constexpr size_t largest_kept_image = size_t{16} << 20;

std::optional<modules::KernelLayout> layout_in(const Image* image, const std::string& name) {
  if (!image || name.empty()) return std::nullopt;
  std::vector<modules::KernelLayout> layouts = modules::kernel_layouts(image->bytes().bytes, name);
  return layouts.empty() ? std::nullopt : std::optional(std::move(layouts.front()));
}

// False if there is no layout to be had.
bool find_layout(Kernel& kernel, const void* handle, const Image* image) {
  const auto queried = query_kernel_layout(handle);
  if (queried) kernel.parameters = *queried;
  // A mangled name says more than PTX does, and unpacking an image takes time.
  const bool needs_image = !queried || (kernel.signature == kernel.name && !queried->empty());
  std::vector<std::string> ptx_types;
  const auto layout = needs_image ? layout_in(image, kernel.name) : std::nullopt;
  for (const modules::Parameter& parameter : layout ? layout->parameters : std::vector<modules::Parameter>()) {
    ptx_types.push_back(parameter.ptx_type);
    if (!queried) kernel.parameters.push_back({parameter.offset, parameter.size});
  }
  assign_parameter_kinds(kernel, ptx_types);
  return queried || layout;
}

class RegistryCatalogue final : public Catalogue {
 public:
  KnownKernel* kernel(const void* handle) noexcept override {
    if (!this_thread.lane) return nullptr;  // the child of a fork, finishing its parent's call
    KernelCache& cache = this_thread.lane->kernels;
    if (const uint64_t epoch = KernelRegistry::epoch.load(std::memory_order_acquire); cache.epoch != epoch)
      cache = {epoch};
    KernelCache::Entry& entry = cache.entry_for(handle);
    if (entry.handle != handle) [[unlikely]] {
      entry = {};
      with_lock([&] { entry = {handle, &KernelRegistry::get().find_or_add(handle)}; });
    }
    return entry.kernel;
  }

  void complete(KnownKernel& known, const void* handle, bool accepted) noexcept override {
    auto& registered = static_cast<RegisteredKernel&>(known);
    constexpr int most_attempts = 2;
    Kernel kernel;
    bool worth_trying = false;
    with_lock([&] {
      // Threads that launch it at the same time each find the layout: none may wait for another.
      worth_trying = (accepted || registered.genuine) && registered.attempts < most_attempts;
      kernel = known.kernel;
    });
    if (!worth_trying) return;
    guarded([&] {
      kernel.parameters.clear();
      if (kernel.name.empty()) kernel.name = query_kernel_name(handle);
      kernel.signature = kernel_signature(kernel.name);
      const bool found = find_layout(kernel, handle, registered.image.get());
      const std::lock_guard lock(state_lock());
      if (known.has_layout) return;
      registered.attempts += accepted ? most_attempts : registered.attempts == 0;
      known.kernel = std::move(kernel);
      if (found || !known.kernel.name.empty()) KernelRegistry::define(registered);
      known.has_layout.store(found, std::memory_order_release);
    });
  }

  std::string staged_parameters(const KnownKernel& kernel) noexcept override {
    std::string staged;
    with_lock([&] { staged = static_cast<const RegisteredKernel&>(kernel).staged; });
    return staged;
  }

  std::string save_image(const void* source, std::span<const std::string_view> parts,
                         const std::string& problem) noexcept override {
    std::string hash;
    guarded([&] {
      std::string joined;
      for (const std::string_view part : parts.size() > 1 ? parts : parts.first(0)) joined += part;
      const std::string_view bytes = parts.size() > 1 ? joined : parts.front();
      hash = content_hash(bytes);
      auto image = std::make_shared<Image>(Image{hash});
      if (Recording::store_image(hash, bytes))
        image->file = blob_path(settings().folder, hash);
      else if (bytes.size() <= largest_kept_image)
        image->copy = FileBytes::owning(std::string(bytes));
      image->has_debug_info =
          std::ranges::any_of(modules::list_entries(bytes).entries, &modules::Entry::has_debug_info);
      const std::lock_guard lock(state_lock());
      image->object = define_object_around(parts.front().data());
      if (!problem.empty()) Recording::get().notice(fmt::format("image {} may not be whole: {}", hash, problem));
      KernelRegistry::get().loading[pthread_self()] = {source, std::move(image)};
    });
    return hash;
  }
};

constinit RegistryCatalogue registry_catalogue;

}  // namespace

void install_catalogue() { catalogue = &registry_catalogue; }

}  // namespace cudump
