// Fails if a driver seems to be loaded. Otherwise prints its arguments, each followed by a bar.
#include "support/driver.h"

using namespace cudump;

int main(int argc, char** argv) {
  require(dlsym(RTLD_DEFAULT, "cuInit") == nullptr);
  require(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) == nullptr);
  for (int index = 1; index < argc; ++index) std::printf("%s|", argv[index]);
}
