// load_images FILE... [-- KERNEL...]: loads each file from memory, whatever the result.
// Then prints each kernel's parameters in the last one as offset:size, and launches it.
#include <sys/mman.h>

#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "support/driver.h"

using namespace cudump;

namespace {

void launch(CUmodule module, const char* name) {
  CUfunction function = nullptr;
  check(cuModuleGetFunction(&function, module, name));
  std::vector<char> zeros(32768);
  std::vector<void*> parameters;
  std::printf("%s", name);
#if CUDA_VERSION >= 12040
  for (size_t offset = 0, size = 0; cuFuncGetParamInfo(function, parameters.size(), &offset, &size) == CUDA_SUCCESS;) {
    std::printf(" %zu:%zu", offset, size);
    parameters.push_back(zeros.data());
  }
#endif
  std::printf("\n");
  parameters.resize(64, zeros.data());
  check(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters.data(), nullptr));
}

}  // namespace

int main(int argc, char** argv) {
  enter_primary_context();
  CUmodule module = nullptr;
  int next = 1;
  for (; next < argc && std::string(argv[next]) != "--"; ++next) {
    std::ostringstream image;
    require(static_cast<bool>(image << std::ifstream(argv[next], std::ios::binary).rdbuf()));
    // The tracer reads on where a damaged image claims to, as far as memory is mapped. Here that is zeros, not the
    // heap.
    const std::string bytes = image.str();
    void* pages = mmap(nullptr, bytes.size() + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(pages != MAP_FAILED);
    bytes.copy(static_cast<char*>(pages), bytes.size());
    cuModuleLoadData(&module, pages);
  }
  while (++next < argc) launch(module, argv[next]);
}
