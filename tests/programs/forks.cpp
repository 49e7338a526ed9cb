// Makes calls before a fork, in the child, and after it. Prints both process ids.
#include <sys/wait.h>
#include <unistd.h>

#include "support/driver.h"

using namespace cudump;

int main() {
  CUdevice device = 0;
  cuDeviceGet(&device, 1);
  const pid_t child = fork();
  if (child == 0) {
    cuDeviceGet(&device, 2);
    _exit(0);
  }
  int status = 0;
  require(waitpid(child, &status, 0) == child && status == 0);
  cuDeviceGet(&device, 3);
  std::printf("%d %d\n", getpid(), child);
}
