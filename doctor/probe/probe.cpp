// probe FILE: uses the driver a little, for `cudump doctor` to trace. Why it could not is written to FILE.
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/files.h"
#include "driver/loaded_driver.h"

namespace cudump::replay {
namespace {

constexpr unsigned patience_seconds = 60;

Result<> use(LoadedDriver& driver) {
  int version = 0, devices = 0;
  CUDUMP_TRY(CUDUMP_CALL(driver, cuDriverGetVersion, &version));
  CUDUMP_TRY(driver.start(0));
  CUDUMP_TRY(CUDUMP_CALL(driver, cuDeviceGetCount, &devices));
  for (int ordinal = 0; ordinal < devices; ++ordinal) {
    CUdevice device = 0;
    std::array<char, 256> name{};
    CUDUMP_TRY(CUDUMP_CALL(driver, cuDeviceGet, &device, ordinal));
    CUDUMP_TRY(CUDUMP_CALL(driver, cuDeviceGetName, name.data(), static_cast<int>(name.size()), device));
  }
  constexpr size_t size = 4096;
  CUdeviceptr memory = 0;
  CUDUMP_TRY(CUDUMP_CALL(driver, cuMemAlloc, &memory, size));
  CUDUMP_TRY(CUDUMP_CALL(driver, cuMemsetD8, memory, 0, size));
  CUDUMP_TRY(CUDUMP_CALL(driver, cuStreamSynchronize, nullptr));
  return CUDUMP_CALL(driver, cuMemFree, memory);
}

}  // namespace
}  // namespace cudump::replay

int main(int argc, char** argv) {
  using namespace cudump;
  // What the tracer would print is in the trace too.
  if (argc != 2 || !std::freopen("/dev/null", "w", stderr)) return 2;
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  alarm(replay::patience_seconds);
  auto driver = LoadedDriver::load("");
  const Result<> used = driver.and_then(replay::use);
  return used ? 0 : write_file(argv[1], used.error()) ? 1 : 2;
}
