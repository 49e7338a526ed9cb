// Contexts, and each thread's stack of them.
#include <utility>

#include "sim/driver.h"

namespace cudump::sim {
namespace {

// Plain data: a thread-local with a destructor would keep the library from unloading.
constinit thread_local std::array<CUcontext, 64> stack{};
constinit thread_local size_t depth = 0;

constexpr unsigned known_flags = 0xff;

CUresult push(CUcontext context) {
  SIM_REQUIRE(depth < stack.size(), OUT_OF_MEMORY);
  stack[depth++] = context;
  return CUDA_SUCCESS;
}

CUcontext add_context(CUdevice device, unsigned flags) {
  CUcontext handle = driver().contexts.add({.device = device, .flags = flags, .id = ++driver().last_id});
  Context& context = *driver().contexts.find(handle);
  context.legacy_stream = add_stream(handle, 0, 0);
  context.per_thread_stream = add_stream(handle, 0, 0);
  return handle;
}

bool is_primary(CUcontext handle, const Context& context) { return driver().devices[context.device].primary == handle; }

// Frees all that the context owns. Releases the lock, to run the destructors of stored values.
void clear_context(Lock& lock, CUcontext handle) {
  Driver& all = driver();
  Context& context = *all.contexts.find(handle);
  const auto owned = [&](const auto& object) { return object.context == handle; };
  for (CUmodule module : all.modules.where(owned)) unload_module(module);
  for (CUarray array : all.arrays.where(owned)) all.arrays.remove(array);
  for (CUevent event : all.events.where(owned)) all.events.remove(event);
  for (CUstream stream : all.streams.where(owned)) all.streams.remove(stream);
  for (auto next = all.regions.begin(); next != all.regions.end();) {
    const Region& region = (next++)->second;
    if (owned(region)) release_region(region.base);
  }

  const auto storage = std::exchange(context.storage, {});
  if (is_primary(handle, context)) {
    context.legacy_stream = add_stream(handle, 0, 0);
    context.per_thread_stream = add_stream(handle, 0, 0);
  } else {
    all.contexts.remove(handle);
  }
  lock.unlock();
  for (const auto& [key, stored] : storage) {
    if (stored.destructor) stored.destructor(handle, key, stored.value);
  }
}

CUresult get_device(CUdevice* device, CUcontext handle) {
  SIM_ENTER();
  SIM_FIND(context, find_context(handle), INVALID_CONTEXT);
  return put(device, context->device);
}

CUresult synchronize(CUcontext handle) {
  SIM_ENTER();
  SIM_FIND(context, find_context(handle), INVALID_CONTEXT);
  const auto owned = [&](const auto& object) { return find_context(object.context) == context; };
  for (CUstream stream : driver().streams.where(owned)) SIM_TRY(wait_for(*find_stream(stream)));
  SIM_TRY(wait_for_device(lock));
  if (driver().not_ready_polls == 0) return CUDA_SUCCESS;
  for (CUevent event : driver().events.where(owned)) driver().events.find(event)->polls_left = 0;
  return CUDA_SUCCESS;
}

}  // namespace

CUcontext current_context() { return depth ? stack[depth - 1] : nullptr; }
Context* find_context(CUcontext context) { return driver().contexts.find(context ? context : current_context()); }
CUdevice current_device() { return find_context(nullptr)->device; }

CUresult check_current_context() {
  SIM_REQUIRE(current_context(), INVALID_CONTEXT);
  SIM_REQUIRE(find_context(nullptr), CONTEXT_IS_DESTROYED);
  return CUDA_SUCCESS;
}

CUcontext primary_context(CUdevice device) {
  Device& owner = driver().devices[device];
  if (!owner.primary) owner.primary = add_context(device, owner.primary_flags);
  return owner.primary;
}

SIM_API cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  SIM_ENTER();
  SIM_REQUIRE(is_device(device), INVALID_DEVICE);
  SIM_TRY(put(context, primary_context(device)));
  ++driver().devices[device].primary_users;
  return CUDA_SUCCESS;
}

SIM_API cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  SIM_ENTER();
  SIM_REQUIRE(is_device(device), INVALID_DEVICE);
  Device& owner = driver().devices[device];
  SIM_REQUIRE(owner.primary_users > 0, INVALID_CONTEXT);
  if (--owner.primary_users == 0) clear_context(lock, owner.primary);
  return CUDA_SUCCESS;
}

SIM_API cuDevicePrimaryCtxReset_v2(CUdevice device) {
  SIM_ENTER();
  SIM_REQUIRE(is_device(device), INVALID_DEVICE);
  clear_context(lock, primary_context(device));
  return CUDA_SUCCESS;
}

SIM_API cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags) {
  SIM_ENTER();
  SIM_REQUIRE(is_device(device), INVALID_DEVICE);
  SIM_REQUIRE(flags <= known_flags, INVALID_VALUE);
  driver().devices[device].primary_flags = find_context(primary_context(device))->flags = flags;
  return CUDA_SUCCESS;
}

SIM_API cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  SIM_ENTER();
  SIM_REQUIRE(is_device(device), INVALID_DEVICE);
  SIM_REQUIRE(flags && active, INVALID_VALUE);
  *flags = driver().devices[device].primary_flags;
  return put(active, driver().devices[device].primary_users > 0);
}

SIM_API cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device) {
  SIM_ENTER();
  SIM_REQUIRE(is_device(device), INVALID_DEVICE);
  SIM_REQUIRE(context && flags <= known_flags, INVALID_VALUE);
  SIM_TRY(push(nullptr));
  stack[depth - 1] = add_context(device, flags);
  return put(context, stack[depth - 1]);
}

SIM_API cuCtxCreate_v3(CUcontext* context, CUexecAffinityParam* affinities, int count, unsigned flags,
                       CUdevice device) {
  SIM_REQUIRE(initialised(), NOT_INITIALIZED);
  SIM_REQUIRE(is_device(device), INVALID_DEVICE);
  SIM_REQUIRE(count == 0 || (count > 0 && affinities), INVALID_VALUE);
  for (int i = 0; i < count; ++i) {
    SIM_REQUIRE(affinities[i].type == CU_EXEC_AFFINITY_TYPE_SM_COUNT, UNSUPPORTED_EXEC_AFFINITY);
  }
  return cuCtxCreate_v2(context, flags, device);
}

#if CUDA_VERSION >= 12050
SIM_API cuCtxCreate_v4(CUcontext* context, CUctxCreateParams* params, unsigned flags, CUdevice device) {
  if (!params || !initialised() || !is_device(device)) return cuCtxCreate_v2(context, flags, device);
  SIM_REQUIRE(!params->cigParams, NOT_SUPPORTED);
  return cuCtxCreate_v3(context, params->execAffinityParams, params->numExecAffinityParams, flags, device);
}
#endif

SIM_API cuCtxDestroy_v2(CUcontext handle) {
  SIM_ENTER();
  SIM_REQUIRE(handle, INVALID_VALUE);
  SIM_FIND(context, find_context(handle), INVALID_CONTEXT);
  SIM_REQUIRE(!is_primary(handle, *context), INVALID_CONTEXT);
  if (current_context() == handle) --depth;
  clear_context(lock, handle);
  return CUDA_SUCCESS;
}

SIM_API cuCtxPushCurrent_v2(CUcontext context) {
  SIM_ENTER();
  SIM_REQUIRE(context, INVALID_VALUE);
  SIM_REQUIRE(find_context(context), INVALID_CONTEXT);
  return push(context);
}

SIM_API cuCtxPopCurrent_v2(CUcontext* context) {
  SIM_ENTER();
  SIM_REQUIRE(depth > 0, INVALID_CONTEXT);
  put_optional(context, stack[--depth]);
  return CUDA_SUCCESS;
}

SIM_API cuCtxSetCurrent(CUcontext context) {
  SIM_ENTER();
  SIM_REQUIRE(!context || find_context(context), INVALID_CONTEXT);
  if (depth > 0) --depth;
  return context ? push(context) : CUDA_SUCCESS;
}

// Takes no lock: benchmarks use it as the cheapest call.
SIM_API cuCtxGetCurrent(CUcontext* context) {
  SIM_REQUIRE(initialised(), NOT_INITIALIZED);
  return put(context, current_context());
}

SIM_API cuCtxGetDevice(CUdevice* device) { return get_device(device, nullptr); }
SIM_API cuCtxSynchronize() { return synchronize(nullptr); }
#if CUDA_VERSION >= 13000
SIM_API cuCtxGetDevice_v2(CUdevice* device, CUcontext context) { return get_device(device, context); }
SIM_API cuCtxSynchronize_v2(CUcontext context) { return synchronize(context); }
#endif

SIM_API cuCtxGetFlags(unsigned* flags) {
  SIM_ENTER_CONTEXT();
  return put(flags, find_context(nullptr)->flags);
}

SIM_API cuCtxGetId(CUcontext handle, unsigned long long* id) {
  SIM_ENTER();
  SIM_FIND(context, find_context(handle), INVALID_CONTEXT);
  return put(id, context->id);
}

SIM_API cuCtxGetApiVersion(CUcontext context, unsigned* version) {
  SIM_ENTER();
  SIM_REQUIRE(find_context(context), INVALID_CONTEXT);
  return put(version, 3020);
}

SIM_API cuCtxEnablePeerAccess(CUcontext handle, unsigned flags) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(peer, driver().contexts.find(handle), INVALID_CONTEXT);
  SIM_REQUIRE(flags == 0, INVALID_VALUE);
  SIM_REQUIRE(peer->device != current_device(), PEER_ACCESS_UNSUPPORTED);
  SIM_REQUIRE(find_context(nullptr)->peers.insert(handle).second, PEER_ACCESS_ALREADY_ENABLED);
  return CUDA_SUCCESS;
}

SIM_API cuCtxDisablePeerAccess(CUcontext peer) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(find_context(nullptr)->peers.erase(peer), PEER_ACCESS_NOT_ENABLED);
  return CUDA_SUCCESS;
}

}  // namespace cudump::sim
