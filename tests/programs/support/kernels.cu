// One kernel for each shape of parameter list, and some variables.
struct Pair {
  double first;
  int second;
};

struct Large {
  char bytes[5000];
};

__device__ int counters[4];
__constant__ float factor;

__device__ __noinline__ float scaled(float value) { return value * factor; }

extern "C" __global__ void scale(char tag, float value, float* out) { *out = scaled(value) + tag; }
extern "C" __global__ void nothing() { ++counters[1]; }
extern "C" __global__ void by_value(short tag, Pair pair) { counters[0] = tag + pair.second; }
extern "C" __global__ void large(int index, const __grid_constant__ Large value) { counters[2] = value.bytes[index]; }
