// Export tables. Like the real ones they are constants, so they lie in memory that is read-only after loading.
#include <cmath>
#include <cstring>

#include "sim/driver.h"

namespace cudump::sim {
namespace {

using Word = uint64_t;
using Slot = CUresult (*)();

CUresult not_modelled() { return CUDA_ERROR_NOT_SUPPORTED; }

CUresult storage_put(CUcontext handle, void* key, void* value, decltype(StoredValue::destructor) destructor) {
  SIM_ENTER();
  SIM_FIND(context, find_context(handle), INVALID_CONTEXT);
  context->storage[key] = {value, destructor};
  return CUDA_SUCCESS;
}

CUresult storage_delete(CUcontext handle, void* key) {
  SIM_ENTER();
  SIM_FIND(context, find_context(handle), INVALID_CONTEXT);
  SIM_REQUIRE(context->storage.erase(key), INVALID_HANDLE);
  return CUDA_SUCCESS;
}

CUresult storage_get(void** value, CUcontext handle, void* key) {
  SIM_ENTER();
  SIM_FIND(context, find_context(handle), INVALID_CONTEXT);
  const auto found = context->storage.find(key);
  SIM_REQUIRE(found != context->storage.end(), INVALID_HANDLE);
  return put(value, found->second.value);
}

// Has no size word: it ends at the first word that is not code.
constexpr struct ContextStorage {
  decltype(&storage_put) put = storage_put;
  decltype(&storage_delete) remove = storage_delete;
  decltype(&storage_get) get = storage_get;
  Word end = 0;
} context_storage;

CUresult get_primary_context(CUcontext* result, CUdevice device) {
  SIM_ENTER();
  SIM_REQUIRE(is_device(device), INVALID_DEVICE);
  CUcontext context = primary_context(device);
  SIM_TRY(put(result, context));
  lock.unlock();
  // Through the table, which a tracer may have patched, so that one table call is nested in another.
  const volatile auto& get = context_storage.get;
  void* unused = nullptr;
  get(&unused, context, nullptr);
  return CUDA_SUCCESS;
}

CUresult load_module(CUmodule* module, const void* wrapper) { return cuModuleLoadData(module, wrapper); }
CUresult load_fatbin(const void* fatbin, CUmodule* module) { return cuModuleLoadData(module, fatbin); }

constexpr struct RuntimeInterface {
  size_t size = sizeof(RuntimeInterface);
  decltype(&load_module) slot_1 = load_module;
  decltype(&get_primary_context) slot_2 = get_primary_context;
  std::array<Slot, 3> slots_3_to_5{};
  decltype(&load_module) slot_6 = load_module;
  Slot slot_7 = not_modelled;
  decltype(&load_fatbin) slot_8 = load_fatbin;
  std::array<Slot, 4> slots_9_to_12{nullptr, nullptr, nullptr, not_modelled};
} runtime_interface;
static_assert(sizeof runtime_interface == 13 * sizeof(Word));

constexpr struct Integrity {
  size_t size = sizeof(Integrity);
  std::array<Slot, 2> slots{not_modelled, not_modelled};
} integrity;

// More arguments of both kinds than there are registers. Each is weighted by its position, from 1.
Word weighted_sum(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, double k, double l,
                  double m, double n, double o, double p, double q, double r, double s) {
  Word sum = 0;
  Word weight = 0;
  for (const Word value : {a, b, c, d, e, f, g, h, i, j}) sum += ++weight * value;
  for (const double value : {k, l, m, n, o, p, q, r, s}) sum += ++weight * static_cast<Word>(std::llround(value));
  return sum;
}

double twice(double value) { return 2 * value; }

// Stands for the tables whose slots nobody has named.
constexpr struct Unknown {
  size_t size = sizeof(Unknown);
  std::array<Slot, 23> slots_1_to_23{not_modelled, nullptr, not_modelled};
  decltype(&weighted_sum) slot_24 = weighted_sum;
  decltype(&twice) slot_25 = twice;
  std::array<Slot, 7> slots_26_to_32{};
  Slot slot_33 = not_modelled;
} unknown;
static_assert(sizeof unknown == 34 * sizeof(Word));

struct Table {
  const char* id;
  const void* slots;
};

constexpr std::array tables{
    Table{"\x6b\xd5\xfb\x6c\x5b\xf4\xe7\x4a\x89\x87\xd9\x39\x12\xfd\x9d\xf9", &runtime_interface},
    Table{"\xc6\x93\x33\x6e\x11\x21\xdf\x11\xa8\xc3\x68\xf3\x55\xd8\x95\x93", &context_storage},
    Table{"\xd4\x08\x20\x55\xbd\xe6\x70\x4b\x8d\x34\xba\x12\x3c\x66\xe1\xf2", &integrity},
    Table{"\x69\xa2\x8e\x9f\x24\x49\x8b\x47\xb0\x30\xc5\xda\x33\x0e\xa4\xe9", &unknown},
};

}  // namespace

SIM_API cuGetExportTable(const void** result, const CUuuid* id) {
  SIM_REQUIRE(result && id, INVALID_VALUE);
  for (const Table& table : tables) {
    if (std::memcmp(table.id, id, sizeof *id) == 0) return put(result, table.slots);
  }
  return CUDA_ERROR_INVALID_VALUE;
}

}  // namespace cudump::sim
