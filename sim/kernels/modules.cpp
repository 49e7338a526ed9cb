// Modules and libraries. A library holds one module, which all contexts share.
#include <algorithm>

#include "sim/driver.h"

namespace cudump::sim {
namespace {

// A module with no context is a library's, and its functions get kernel handles too.
CUresult load(CUmodule* result, const void* data, const JitOptions& jit, CUcontext context) {
  SIM_REQUIRE(result && data && jit.valid(), INVALID_VALUE);
  Image image = read_image(data);
  SIM_TRY(jit.report(image));

  CUmodule handle = driver().modules.add({.context = context});
  Module& module = *driver().modules.find(handle);
  if (driver().host_kernels && image.format == Image::Format::ptx) module.ptx = static_cast<const char*>(data);
  for (ImageKernel& code : image.kernels) {
    CUfunction function = driver().functions.add({.code = std::move(code), .module = handle});
    if (!context) driver().functions.find(function)->kernel = driver().kernels.add(function);
    module.functions.push_back(function);
  }
  for (const ImageGlobal& global : image.globals) {
    if (module.globals.contains(global.name)) continue;
    CUdeviceptr address = 0;
    const CUdevice device = context ? current_device() : 0;
    if (allocate(&address, {.kind = Region::Kind::global, .size = global.size, .context = context, .device = device})) {
      unload_module(handle);
      return CUDA_ERROR_OUT_OF_MEMORY;
    }
    module.globals[global.name] = address;
  }
  return put(result, handle);
}

CUresult load_library(CUlibrary* library, const void* data, const JitOptions& jit) {
  SIM_REQUIRE(library, INVALID_VALUE);
  CUmodule module = nullptr;
  SIM_TRY(load(&module, data, jit, nullptr));
  return put(library, driver().libraries.add(module));
}

Module* module_of(CUlibrary library) {
  const CUmodule* module = driver().libraries.find(library);
  return module ? driver().modules.find(*module) : nullptr;
}

CUkernel kernel_of(CUfunction function) { return driver().functions.find(function)->kernel; }

CUresult get_function(CUfunction* result, const Module* module, const char* name) {
  SIM_REQUIRE(module, INVALID_HANDLE);
  SIM_REQUIRE(result && name, INVALID_VALUE);
  for (CUfunction function : module->functions) {
    if (driver().functions.find(function)->code.name == name) return put(result, function);
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult get_global(CUdeviceptr* address, size_t* size, const Module* module, const char* name) {
  SIM_REQUIRE(module, INVALID_HANDLE);
  SIM_REQUIRE(name && (address || size), INVALID_VALUE);
  const auto found = module->globals.find(name);
  SIM_REQUIRE(found != module->globals.end(), NOT_FOUND);
  put_optional(address, found->second);
  put_optional(size, region_at(found->second)->size);
  return CUDA_SUCCESS;
}

}  // namespace

void unload_module(CUmodule handle) {
  const Module& module = *driver().modules.find(handle);
  // Backwards, so that the next module's functions get these handles in the same order.
  std::for_each(module.functions.rbegin(), module.functions.rend(), [](CUfunction function) {
    driver().kernels.remove(kernel_of(function));
    driver().functions.remove(function);
  });
  for (const auto& [name, address] : module.globals) release_region(address);
  driver().modules.remove(handle);
}

SIM_API cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options, void** values) {
  SIM_ENTER_CONTEXT();
  return load(module, image, {count, options, values}, current_context());
}

SIM_API cuModuleLoadData(CUmodule* module, const void* image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}
SIM_API cuModuleLoadFatBinary(CUmodule* module, const void* image) { return cuModuleLoadData(module, image); }

SIM_API cuModuleLoad(CUmodule* module, const char* path) {
  SIM_ENTER_CONTEXT();
  std::string image;
  SIM_TRY(read_file(path, image));
  return load(module, image.c_str(), {}, current_context());
}

SIM_API cuModuleUnload(CUmodule handle) {
  SIM_ENTER();
  SIM_FIND(module, driver().modules.find(handle), INVALID_HANDLE);
  SIM_REQUIRE(module->context, NOT_PERMITTED);
  unload_module(handle);
  return CUDA_SUCCESS;
}

SIM_API cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  SIM_ENTER();
  return put(mode, CU_MODULE_EAGER_LOADING);
}

SIM_API cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  SIM_ENTER();
  return get_function(function, driver().modules.find(module), name);
}

SIM_API cuModuleGetGlobal_v2(CUdeviceptr* address, size_t* size, CUmodule module, const char* name) {
  SIM_ENTER();
  return get_global(address, size, driver().modules.find(module), name);
}

SIM_API cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* options, void** values, unsigned count,
                          CUlibraryOption* library_options, void** library_values, unsigned library_count) {
  SIM_ENTER();
  SIM_REQUIRE(library_count == 0 || (library_options && library_values), INVALID_VALUE);
  return load_library(library, image, {count, options, values});
}

SIM_API cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option* options, void** values,
                              unsigned count, CUlibraryOption* library_options, void** library_values,
                              unsigned library_count) {
  SIM_REQUIRE(initialised(), NOT_INITIALIZED);
  std::string image;
  SIM_TRY(read_file(path, image));
  return cuLibraryLoadData(library, image.c_str(), options, values, count, library_options, library_values,
                           library_count);
}

SIM_API cuLibraryUnload(CUlibrary library) {
  SIM_ENTER();
  SIM_FIND(module, driver().libraries.find(library), INVALID_HANDLE);
  unload_module(*module);
  driver().libraries.remove(library);
  return CUDA_SUCCESS;
}

SIM_API cuLibraryGetModule(CUmodule* result, CUlibrary library) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(module, driver().libraries.find(library), INVALID_HANDLE);
  return put(result, *module);
}

SIM_API cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  SIM_ENTER();
  CUfunction function = nullptr;
  SIM_TRY(get_function(&function, module_of(library), name));
  return put(kernel, kernel_of(function));
}

SIM_API cuLibraryGetGlobal(CUdeviceptr* address, size_t* size, CUlibrary library, const char* name) {
  SIM_ENTER_CONTEXT();
  return get_global(address, size, module_of(library), name);
}

#if CUDA_VERSION >= 12040
SIM_API cuModuleGetFunctionCount(unsigned* count, CUmodule handle) {
  SIM_ENTER();
  SIM_FIND(module, driver().modules.find(handle), INVALID_HANDLE);
  return put(count, module->functions.size());
}

SIM_API cuModuleEnumerateFunctions(CUfunction* functions, unsigned count, CUmodule handle) {
  SIM_ENTER();
  SIM_FIND(module, driver().modules.find(handle), INVALID_HANDLE);
  SIM_REQUIRE(functions, INVALID_VALUE);
  std::copy_n(module->functions.begin(), std::min<size_t>(count, module->functions.size()), functions);
  return CUDA_SUCCESS;
}
#endif

}  // namespace cudump::sim
