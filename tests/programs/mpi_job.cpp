// A rank of an MPI job, which prints its rank and pid. With an argument it does one thing more than the others.
// Open MPI is loaded at run time, so that building the tests does not need it.
#include <unistd.h>

#include "support/driver.h"

using namespace cudump;

int main(int argc, char** /*argv*/) {
  void* const mpi = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
  require(mpi != nullptr);
  void* const world = find_symbol<void>(mpi, "ompi_mpi_comm_world");
  int rank = -1;
  require(find_symbol<int(int*, char***)>(mpi, "MPI_Init")(nullptr, nullptr) == 0);
  require(find_symbol<int(void*, int*)>(mpi, "MPI_Comm_rank")(world, &rank) == 0);
  std::printf("%d %d\n", rank, getpid());

  enter_primary_context();
  constexpr size_t size = 4096;
  CUdeviceptr memory = 0;
  check(cuMemAlloc(&memory, size));
  for (int step = 0; step < 10; ++step) {
    check(cuMemsetD8(memory, rank, size));
    if (argc > 1 && step == 7) check(cuCtxSynchronize());
    require(find_symbol<int(void*)>(mpi, "MPI_Barrier")(world) == 0);
  }
  check(cuMemFree(memory));
  return find_symbol<int()>(mpi, "MPI_Finalize")();
}
