// Linked to the driver. Calls it from a constructor, a destructor, a stored pointer, and through its own dlsym.
#include "support/driver.h"

namespace {

CUdevice device = 0;
decltype(&cuDeviceGet) volatile const stored = cuDeviceGet;

[[gnu::constructor]] void at_load() { std::printf("constructor %d\n", cuDeviceGet(&device, 1)); }
[[gnu::destructor]] void at_unload() { std::printf("destructor %d\n", cuDeviceGet(&device, 4)); }

}  // namespace

extern "C" void use_driver() {
  std::printf("stored %d\n", stored(&device, 2));
  std::printf("looked up %d\n", cudump::find_symbol<decltype(cuDeviceGet)>(RTLD_DEFAULT, "cuDeviceGet")(&device, 3));
}
