// annotated [ROUNDS]: calls inside NVTX ranges of every form. Prints what NVTX returns for a push and a pop.
#include <nvtx3/nvToolsExt.h>

#include <string>
#include <thread>

#include "support/driver.h"

using namespace cudump;

namespace {

void allocate_in_range(const char* name) {
  nvtxRangePushA(name);
  CUdeviceptr memory = 0;
  check(cuMemAlloc(&memory, 1000));
  check(cuMemFree(memory));
  nvtxRangePop();
}

void use_domain() {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxEventAttributes_t event{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(domain, "registered");
  nvtxDomainRangePushEx(domain, &event);
  check(cuCtxSynchronize());
  nvtxDomainRangePop(domain);
  nvtxDomainDestroy(domain);
}

}  // namespace

int main(int argc, char** argv) {
  enter_primary_context();
  const nvtxRangeId_t span = nvtxRangeStartA("span");
  const int pushed = nvtxRangePushW(L"\u00e9tape \u2460 \U0001F680");
  for (int round = argc > 1 ? std::stoi(argv[1]) : 1; round > 0; --round) allocate_in_range("inner \"\x1b[2J\"");
  use_domain();
  // It ends inside a range, and the next thread takes over its lane.
  std::thread([] { nvtxRangePushA("never ends"); }).join();
  std::thread([] { nvtxMarkA("mark"); }).join();
  const int popped = nvtxRangePop();
  nvtxRangePop();
  nvtxRangeEnd(span);
  // Without a tool nothing reads these.
  nvtxMarkA(reinterpret_cast<const char*>(8));
  nvtxMarkEx(reinterpret_cast<const nvtxEventAttributes_t*>(8));
  check(cuCtxSynchronize());
  std::printf("%d %d\n", pushed, popped);
}
