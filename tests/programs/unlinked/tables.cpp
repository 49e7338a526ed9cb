// tables SCENARIO: uses the mock driver's export tables.
#include <map>
#include <string_view>

#include "support/driver.h"
#include "support/mock_tables.h"

using namespace cudump;

namespace {

void* const* get_table(const TableId& id) {
  const void* table = nullptr;
  auto* request = find_symbol<decltype(cuGetExportTable)>(open_driver(), "cuGetExportTable");
  check(request(&table, reinterpret_cast<const CUuuid*>(id.data())));
  return static_cast<void* const*>(table);
}

template <class Function>
Function* slot(const TableId& id, int index) {
  return reinterpret_cast<Function*>(get_table(id)[index]);
}

void named() {
  Word value = 0;
  check(slot<CUresult(CUcontext, Word, Word, void*)>(context_storage_id, 0)(nullptr, 0x1230, 0x4560, nullptr));
  check(slot<CUresult(Word*, CUcontext, Word)>(context_storage_id, 2)(&value, nullptr, 0x1230));
  require(value == 0x4560);
  check(slot<CUresult(Word*, CUdevice)>(runtime_interface_id, 2)(&value, 7));
  require(value == 0xc0de7);
}

void unknown() {
  require(slot<TwelveWords>(unknown_id, twelve_words_slot)(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12) == 0x123456789abc);
  require(slot<Mixed>(unknown_id, mixed_slot)(1, 2, 3, 4, 5, 6, 7, 8, 9, 0.5) == 1234567890.5);
  require(get_table(unknown_id)[empty_slot] == nullptr);
}

void nested() {
  static auto* const init = find_symbol<decltype(cuInit)>(open_driver(), "cuInit");
  static auto* const call_back = slot<CallBack>(unknown_id, call_back_slot);
  call_back([] { call_back([] { check(init(0)); }); });
  check(init(0));
}

bool in_driver(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 && std::string_view(info.dli_fname).ends_with("libcuda.so.1");
}

void describe(const TableId& id) {
  void* const* table = get_table(id);
  require(in_driver(static_cast<const void*>(table)));
  std::puts(in_driver(table[1]) && in_driver(table[2]) ? "untouched" : "wrapped");
}

void integrity() {
  describe(integrity_id);
  check(slot<CUresult()>(integrity_id, 1)());
}

void ordinary() { describe(unknown_id); }

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string_view, void (*)()> scenarios = {
      {"named", named}, {"unknown", unknown}, {"nested", nested}, {"integrity", integrity}, {"ordinary", ordinary}};
  require(argc == 2 && scenarios.contains(argv[1]));
  scenarios.at(argv[1])();
}
