// The driver's undocumented export tables, as plain C. The generator reads this file as it reads cuda.h.
// The meanings are those that the ZLUDA and THAPI projects have published. NVIDIA has confirmed none, so every
// call is forwarded with all its registers and stack words, whatever is declared here.
#pragma once

#include <cuda.h>

#ifdef __clang__
#define CUDUMP_MARK(text) __attribute__((annotate(text)))
#else
#define CUDUMP_MARK(text)
#endif

struct ExportTable {
  const char* name;
  const char* id;      // the 16 bytes in order, in hex
  const char* reason;  // why the table must stay as it is, or NULL
};

#define CUDUMP_TABLE(name, id, reason) CUDUMP_MARK("table") static const struct ExportTable name = {#name, id, reason}
// The function is named TABLE_slot, and is shown as {TABLE}::slot. Its arguments must be integers or pointers.
#define CUDUMP_SLOT(table, index) CUDUMP_MARK(#table " " #index)

#ifdef __cplusplus
extern "C" {
#endif

// clang-format off
CUDUMP_TABLE(INTEGRITY, "d4082055bde6704b8d34ba123c66e1f2", "the runtime's integrity check fails if it is wrapped");

CUDUMP_TABLE(RUNTIME_INTERFACE, "6bd5fb6c5bf4e74a8987d93912fd9df9", NULL);
CUDUMP_SLOT(RUNTIME_INTERFACE, 1) CUresult RUNTIME_INTERFACE_load_module(CUmodule* module, const void* image);
CUDUMP_SLOT(RUNTIME_INTERFACE, 2) CUresult RUNTIME_INTERFACE_primary_context(CUcontext* context, CUdevice device);
CUDUMP_SLOT(RUNTIME_INTERFACE, 6) CUresult RUNTIME_INTERFACE_load_module_with_options(CUmodule* module, const void* image, void* arg2, void* arg3, unsigned arg4);
CUDUMP_SLOT(RUNTIME_INTERFACE, 7) void RUNTIME_INTERFACE_slot_7(void* word);
CUDUMP_SLOT(RUNTIME_INTERFACE, 8) CUresult RUNTIME_INTERFACE_load_fatbin(const void* image, CUmodule* module, void* arg2, void* arg3, unsigned arg4);
CUDUMP_SLOT(RUNTIME_INTERFACE, 12) CUresult RUNTIME_INTERFACE_load_compilers(void);

CUDUMP_TABLE(CONTEXT_STORAGE, "c693336e1121df11a8c368f355d89593", NULL);
CUDUMP_SLOT(CONTEXT_STORAGE, 0) CUresult CONTEXT_STORAGE_put(CUcontext context, void* key, void* value, void* destructor);
CUDUMP_SLOT(CONTEXT_STORAGE, 1) CUresult CONTEXT_STORAGE_delete(CUcontext context, void* key);
CUDUMP_SLOT(CONTEXT_STORAGE, 2) CUresult CONTEXT_STORAGE_get(void** value, CUcontext context, void* key);

CUDUMP_TABLE(RUNTIME_TOOL_HOOKS, "a094798c2e742e7493f20800200c0a66", NULL);
CUDUMP_SLOT(RUNTIME_TOOL_HOOKS, 2) void RUNTIME_TOOL_HOOKS_first_buffer(void** buffer, size_t* size);
CUDUMP_SLOT(RUNTIME_TOOL_HOOKS, 4) CUresult RUNTIME_TOOL_HOOKS_context_id(CUcontext context, cuuint64_t* id);
CUDUMP_SLOT(RUNTIME_TOOL_HOOKS, 6) void RUNTIME_TOOL_HOOKS_second_buffer(void** buffer, size_t* size);

CUDUMP_TABLE(TOOL_THREAD_STATE, "42d85a8123f6cb478298f6e78a3aecdc", NULL);
CUDUMP_SLOT(TOOL_THREAD_STATE, 2) CUresult TOOL_THREAD_STATE_current_context(CUcontext* context);

CUDUMP_TABLE(CONTEXT_CHECKS, "263e88607cd2614392f6bbd5006dfa7e", NULL);
CUDUMP_SLOT(CONTEXT_CHECKS, 2) CUresult CONTEXT_CHECKS_check(CUcontext context, unsigned* state, void** detail);
CUDUMP_SLOT(CONTEXT_CHECKS, 3) unsigned CONTEXT_CHECKS_status(void);

CUDUMP_TABLE(CONTEXT_QUERIES, "21318c60971432488ca641ff7324c8f2", NULL);
CUDUMP_SLOT(CONTEXT_QUERIES, 3) CUresult CONTEXT_QUERIES_device(CUcontext context, CUdevice* device);
CUDUMP_SLOT(CONTEXT_QUERIES, 4) CUresult CONTEXT_QUERIES_number(CUcontext context, cuuint64_t* number);

CUDUMP_TABLE(DEVICE_QUERIES, "b10541e1f7c7c74a9f64f223be99f1e2", NULL);
CUDUMP_SLOT(DEVICE_QUERIES, 1) CUresult DEVICE_QUERIES_get(CUdevice* device, int ordinal);
CUDUMP_SLOT(DEVICE_QUERIES, 2) CUresult DEVICE_QUERIES_count(unsigned* count);
CUDUMP_SLOT(DEVICE_QUERIES, 5) CUresult DEVICE_QUERIES_attribute(CUdevice device, unsigned attribute, int arg2, size_t* value);
CUDUMP_SLOT(DEVICE_QUERIES, 13) CUresult DEVICE_QUERIES_slot_13(unsigned char* value, CUdevice device);

CUDUMP_TABLE(MODULE_QUERIES, "6e163fbeb958444d835ce182aff1991e", NULL);
CUDUMP_SLOT(MODULE_QUERIES, 5) CUresult MODULE_QUERIES_function_name(CUcontext context, CUfunction function, const char** name);
CUDUMP_SLOT(MODULE_QUERIES, 33) CUresult MODULE_QUERIES_parameter_count(CUfunction function, size_t* count);

CUDUMP_TABLE(DRIVER_STATE, "d7bd8af8e7acca4abdbcfb1f1b3fcf33", NULL);
CUDUMP_SLOT(DRIVER_STATE, 3) CUresult DRIVER_STATE_get(int* state);

CUDUMP_TABLE(CONTEXT_CREATION, "0ca50b8c1004929a89a7d0df10e77286", NULL);
CUDUMP_SLOT(CONTEXT_CREATION, 1) CUresult CONTEXT_CREATION_create(CUcontext* context, unsigned flags, CUdevice device);

CUDUMP_TABLE(HEAP_ACCESS, "195bcbf4d67d024aacc51d29cea631ae", NULL);
CUDUMP_SLOT(HEAP_ACCESS, 1) CUresult HEAP_ACCESS_allocate(void** record, void* arg1, void* arg2);
CUDUMP_SLOT(HEAP_ACCESS, 2) CUresult HEAP_ACCESS_free(void* record, size_t* value);
// clang-format on

#ifdef __cplusplus
}
#endif
