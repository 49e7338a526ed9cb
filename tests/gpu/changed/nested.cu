// nested [alpha | freed]: a kernel that takes a nested struct. The argument changes a member, or frees its input first.
#include <string>

struct View {
  char tag;
  float* data;
  int count;
};

struct Job {
  View in, out;
  float alpha;
};

__global__ void scale(Job job) {
  if (threadIdx.x < job.in.count) job.out.data[threadIdx.x] = job.alpha * job.in.data[threadIdx.x];
}

int main(int count, char** words) {
  const std::string change = count > 1 ? words[1] : "";
  Job job{{'i', nullptr, 64}, {'o', nullptr, 64}, change == "alpha" ? 0.25F : 0.5F};
  cudaMalloc(&job.in.data, 4096);
  cudaMalloc(&job.out.data, 4096);
  if (change == "freed") cudaFree(job.in.data);
  scale<<<1, 64>>>(job);
  cudaDeviceSynchronize();
}
