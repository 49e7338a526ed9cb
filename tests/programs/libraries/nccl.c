// Calls that need no GPU and no network.
#include <nccl.h>
#include <stddef.h>

int main(void) {
  int version;
  ncclGetVersion(&version);
  ncclGetErrorString(ncclInProgress);
  ncclAllReduce((void*)0x7000, (void*)0x8000, 16, ncclFloat, ncclSum, NULL, NULL);
}
