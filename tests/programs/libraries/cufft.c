// Calls that need no GPU.
#include <cufft.h>
#include <stddef.h>

int main(void) {
  int version, sizes[] = {8, 16};
  size_t room;
  cufftGetVersion(&version);
  cufftMakePlanMany(12345, 2, sizes, NULL, 1, 0, NULL, 1, 0, CUFFT_C2C, 3, &room);
}
