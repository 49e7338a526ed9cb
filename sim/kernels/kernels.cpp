// Queries about functions and kernels. Each form refuses the other's handle, as the real driver does.

#include "sim/driver.h"

namespace cudump::sim {
namespace {

Function* find(CUfunction function) { return driver().functions.find(function); }

Function* find(CUkernel kernel) {
  const CUfunction* function = driver().kernels.find(kernel);
  return function ? find(*function) : nullptr;
}

template <class Handle>
CUresult get_name(const char** name, Handle handle) {
  SIM_ENTER();
  SIM_REQUIRE(driver().has_parameter_info, NOT_SUPPORTED);
  SIM_FIND(function, find(handle), INVALID_HANDLE);
  return put(name, function->code.name.c_str());
}

template <class Handle>
CUresult get_parameter(Handle handle, size_t index, size_t* offset, size_t* size) {
  SIM_ENTER();
  SIM_REQUIRE(driver().has_parameter_info, NOT_SUPPORTED);
  SIM_FIND(function, find(handle), INVALID_HANDLE);
  SIM_REQUIRE(offset && index < function->code.parameters.size(), INVALID_VALUE);
  put_optional(size, function->code.parameters[index].size);
  return put(offset, function->code.parameters[index].offset);
}

CUresult get_attribute(int* value, CUfunction_attribute attribute, const Function* function) {
  SIM_REQUIRE(function, INVALID_HANDLE);
  SIM_REQUIRE(attribute < CU_FUNC_ATTRIBUTE_MAX, INVALID_VALUE);
  return put(value, function_attribute(*function, attribute));
}

CUresult set_attribute(Function* function, CUfunction_attribute attribute, int value) {
  SIM_REQUIRE(function, INVALID_HANDLE);
  // The attributes before this one are read-only.
  constexpr auto dynamic_shared = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  SIM_REQUIRE(attribute >= dynamic_shared && attribute < CU_FUNC_ATTRIBUTE_MAX, INVALID_VALUE);
  SIM_REQUIRE(attribute != dynamic_shared || (value >= 0 && value <= max_shared_memory), INVALID_VALUE);
  function->attributes[attribute] = value;
  return CUDA_SUCCESS;
}

}  // namespace

Function* find_launchable(CUfunction function) {
  Function* found = find(function);
  return found ? found : find(reinterpret_cast<CUkernel>(function));
}

int function_attribute(const Function& function, CUfunction_attribute attribute) {
  if (const auto set = function.attributes.find(attribute); set != function.attributes.end()) return set->second;
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return max_threads_per_block;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return default_shared_memory;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return 90;
    default: return 0;
  }
}

// Defined even where the header is too old to declare them: the tracer finds them by name.
SIM_API cuFuncGetName(const char** name, CUfunction function) { return get_name(name, function); }
SIM_API cuKernelGetName(const char** name, CUkernel kernel) { return get_name(name, kernel); }
SIM_API cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  return get_parameter(function, index, offset, size);
}
SIM_API cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* size) {
  return get_parameter(kernel, index, offset, size);
}

SIM_API cuKernelGetFunction(CUfunction* result, CUkernel kernel) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(function, driver().kernels.find(kernel), INVALID_HANDLE);
  return put(result, *function);
}

SIM_API cuFuncGetModule(CUmodule* module, CUfunction handle) {
  SIM_ENTER();
  SIM_FIND(function, find(handle), INVALID_HANDLE);
  return put(module, function->module);
}

SIM_API cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  SIM_ENTER();
  return get_attribute(value, attribute, find_launchable(function));
}

SIM_API cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  SIM_ENTER();
  return set_attribute(find_launchable(function), attribute, value);
}

SIM_API cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel, CUdevice device) {
  SIM_ENTER();
  SIM_REQUIRE(is_device(device), INVALID_DEVICE);
  return get_attribute(value, attribute, find(kernel));
}

SIM_API cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice device) {
  SIM_ENTER();
  SIM_REQUIRE(is_device(device), INVALID_DEVICE);
  return set_attribute(find(kernel), attribute, value);
}

}  // namespace cudump::sim
