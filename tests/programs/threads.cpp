// threads THREADS CALLS: after one call on the main thread, each other thread asks for devices 100, 101, ...
#include <string>
#include <thread>
#include <vector>

#include "support/driver.h"

using namespace cudump;

int main(int argc, char** argv) {
  require(argc == 3);
  check(cuInit(0));
  const int calls = std::stoi(argv[2]);
  std::vector<std::jthread> threads(std::stoul(argv[1]));
  for (std::jthread& thread : threads) {
    thread = std::jthread([calls] {
      CUdevice device = 0;
      for (int call = 0; call < calls; ++call) cuDeviceGet(&device, 100 + call);
    });
  }
}
