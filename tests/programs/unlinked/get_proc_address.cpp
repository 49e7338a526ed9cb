// get_proc_address 1|2: reaches the driver as the CUDA runtime does, through that version of cuGetProcAddress.
#include <string_view>

#include "support/driver.h"

using namespace cudump;

namespace {

using FirstVersion = CUresult(const char*, void**, int, cuuint64_t);
using SecondVersion = CUresult(const char*, void**, int, cuuint64_t, CUdriverProcAddressQueryResult*);

void* resolve(void* resolver, bool first_version, const char* name) {
  void* address = nullptr;
  CUdriverProcAddressQueryResult status{};
  check(first_version ? reinterpret_cast<FirstVersion*>(resolver)(name, &address, 11030, 0)
                      : reinterpret_cast<SecondVersion*>(resolver)(name, &address, 12000, 0, &status));
  require(address != nullptr);
  return address;
}

}  // namespace

int main(int argc, char** argv) {
  require(argc == 2);
  const bool first_version = std::string_view(argv[1]) == "1";
  void* driver = open_driver();
  void* resolver = find_symbol<void>(driver, first_version ? "cuGetProcAddress" : "cuGetProcAddress_v2");
  resolver = resolve(resolver, first_version, "cuGetProcAddress");

  void* init = resolve(resolver, first_version, "cuInit");
  require(init == dlsym(driver, "cuInit"));
  check(reinterpret_cast<decltype(&cuInit)>(init)(0));

  size_t bytes = 0;
  check(reinterpret_cast<decltype(&cuDeviceTotalMem)>(resolve(resolver, first_version, "cuDeviceTotalMem"))(&bytes, 0));
  std::printf("%zu\n", bytes);
}
