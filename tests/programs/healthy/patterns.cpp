// patterns NAME [WORD | WORD=NUMBER]...: a way to use the driver, which the words vary or make faulty.
#include <array>
#include <csignal>

#include "healthy/collectives.h"
#include "healthy/graphs.h"
#include "healthy/memory.h"
#include "healthy/ordering.h"

namespace cudump {
namespace {

void optional_kernel() {
  CUfunction kernel = nullptr;
  require(cuModuleGetFunction(&kernel, load_module(), "for_another_gpu") == CUDA_ERROR_NO_BINARY_FOR_GPU);
  if (take("works")) fill(new_memory(), nullptr);
  if (take("killed")) std::raise(SIGKILL);
}

void inputs_behind_pointers() {
  CUfunction kernel = load_kernel("_Z6smoothiPf");
  int count = 424242;
  CUdeviceptr memory = new_memory();
  std::array<void*, 2> parameters{&count, &memory};
  check(cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, nullptr, parameters.data(), nullptr));

  const CUlaunchConfig config{7171, 1, 1, 32, 1, 1};
  check(cuLaunchKernelEx(&config, kernel, parameters.data(), nullptr));

  CUDA_MEMCPY2D copy{};
  copy.WidthInBytes = 3131;
  check(cuMemcpy2D(&copy));
}

const std::map<std::string_view, void (*)()> patterns{
    {"after_collective", after_collective},
    {"asynchronous_download", asynchronous_download},
    {"chain_of_nodes", chain_of_nodes},
    {"copy_between_devices", copy_between_devices},
    {"copy_within_device", copy_within_device},
    {"free_between_writes", free_between_writes},
    {"graph_for_device", graph_for_device},
    {"imported_twice", imported_twice},
    {"inputs_behind_pointers", inputs_behind_pointers},
    {"one_collective", one_collective},
    {"optional_kernel", optional_kernel},
    {"poll_communicator", poll_communicator},
    {"synchronous_memory", synchronous_memory},
    {"user_object", user_object},
    {"workspace_in_struct", workspace_in_struct},
    {"written_by_another_device", written_by_another_device},
#if CUDA_VERSION >= 13000
    {"captured_graph", captured_graph},
    {"child_graph", child_graph},
    {"copy_out_of_mapping", copy_out_of_mapping},
    {"copy_out_of_pool", copy_out_of_pool},
    {"decompress", decompress},
    {"green_holds_primary", green_holds_primary},
    {"green_order", green_order},
#endif
};

}  // namespace
}  // namespace cudump

int main(int argc, char** argv) {
  using namespace cudump;
  require(argc > 1 && patterns.contains(argv[1]));
  for (int index = 2; index < argc; ++index) {
    const std::string_view word = argv[index];
    const size_t equals = word.find('=');
    unused_words[word.substr(0, equals)] = equals == std::string_view::npos ? "" : word.substr(equals + 1);
  }
  enter_primary_context();
  patterns.at(argv[1])();
  require(unused_words.empty());
}
