// Another preloaded library, which stands between the program and both the C library and the driver.
#include "support/driver.h"

using namespace cudump;

extern "C" int rand() noexcept { return find_symbol<int()>(RTLD_NEXT, "rand")() * 0 + 77; }

extern "C" CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return find_symbol<decltype(cuDeviceGet)>(open_driver(), "cuDeviceGet")(device, ordinal + 50);
}
