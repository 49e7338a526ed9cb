// open_and_call LIBRARY [ROUNDS]: opens the driver, prints its version and closes it, in each round.
#include <string>

#include "support/driver.h"

using namespace cudump;

int main(int argc, char** argv) {
  require(argc >= 2);
  const int rounds = argc > 2 ? std::stoi(argv[2]) : 1;
  for (int round = 0; round < rounds; ++round) {
    void* driver = open_driver(argv[1]);
    require(dlsym(driver, "cuNoSuchFunction") == nullptr);
    int version = 0;
    check(find_symbol<decltype(cuDriverGetVersion)>(driver, "cuDriverGetVersion")(&version));
    std::printf("%d\n", version);
    require(dlclose(driver) == 0);
  }
}
