// A driver with what the simulator lacks on purpose: an undeclared export, a call that hangs, and odd table slots.
#include <cuda.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <initializer_list>

#include "mock_tables.h"

namespace cudump {
namespace {

template <class Number>
Number from_digits(Number base, std::initializer_list<Number> digits) {
  Number value = 0;
  for (const Number digit : digits) value = (value * base) + digit;
  return value;
}

void* stored_value = nullptr;

CUresult storage_put(CUcontext /*context*/, void* /*key*/, void* value, void* /*destructor*/) {
  stored_value = value;
  return CUDA_SUCCESS;
}

CUresult storage_get(void** value, CUcontext /*context*/, void* /*key*/) {
  *value = stored_value;
  return CUDA_SUCCESS;
}

CUresult primary_context(Word* context, CUdevice device) {
  *context = 0xc0de0 + device;
  return CUDA_SUCCESS;
}

CUresult succeed() { return CUDA_SUCCESS; }

Word call_back(void (*function)()) {
  function();
  return 0;
}

double mixed(double a, Word b, float c, double d, double e, double f, double g, double h, double i, double j) {
  return from_digits<double>(10, {a, static_cast<double>(b), c, d, e, f, g, h, i, j});
}

Word twelve_words(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l) {
  return from_digits<Word>(16, {a, b, c, d, e, f, g, h, i, j, k, l});
}

// Constant, so that the tables lie in read-only memory as the real ones do.
constexpr struct ContextStorage {
  decltype(&storage_put) put = storage_put;
  decltype(&succeed) erase = succeed;
  decltype(&storage_get) get = storage_get;
  Word not_code = 0;
} context_storage;

constexpr struct RuntimeInterface {
  Word size = sizeof(RuntimeInterface);
  Word empty = 0;
  decltype(&primary_context) context = primary_context;
  std::array<Word, 10> rest{};
} runtime_interface;

constexpr struct Integrity {
  Word size = sizeof(Integrity);
  std::array<decltype(&succeed), 2> checks = {succeed, succeed};
} integrity;

constexpr struct Unknown {
  Word size = sizeof(Unknown);
  CallBack* first = call_back;
  Mixed* second = mixed;
  std::array<Word, twelve_words_slot - empty_slot> empty{};
  TwelveWords* last = twelve_words;
} unknown;

const void* find_table(const CUuuid& uuid) {
  TableId id;
  std::memcpy(id.data(), uuid.bytes, id.size());
  if (id == context_storage_id) return &context_storage;
  if (id == runtime_interface_id) return &runtime_interface;
  if (id == integrity_id) return &integrity;
  return id == unknown_id ? &unknown : nullptr;
}

}  // namespace
}  // namespace cudump

extern "C" {

CUresult cuInit(unsigned /*flags*/) { return CUDA_SUCCESS; }

CUresult cuDriverGetVersion(int* driverVersion) {
  *driverVersion = 4242;
  return CUDA_SUCCESS;
}

CUresult cuGetExportTable(const void** ppExportTable, const CUuuid* pExportTableId) {
  *ppExportTable = cudump::find_table(*pExportTableId);
  return *ppExportTable != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemAlloc(CUdeviceptr* /*dptr*/, size_t /*bytesize*/) {
  std::puts("hanging");
  std::fflush(stdout);
  while (true) pause();
}

// In no header. Gives 0 for the arguments 1 to 6.
cudump::Word cuFoo(cudump::Word a, cudump::Word b, cudump::Word c, cudump::Word d, cudump::Word e, cudump::Word f) {
  return cudump::from_digits<cudump::Word>(10, {a, b, c, d, e, f}) - 123456;
}
}
